"""Finding YOLO's weights, and exporting them once for OpenVINO. Nothing here reports home."""

import hashlib
import logging
import os
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.output import staged

if TYPE_CHECKING:
    import torch

REPOSITORY, FILE_NAME = "Ultralytics/YOLO11", "yolo11n-pose.pt"
SHA256 = "869e83fcdffdc7371fa4e34cd8e51c838cc729571d1635e5141e3075e9319dc0"
CACHE = user_cache_path("visinertial_ros")

log = logging.getLogger(__name__)


class NoWeightsError(InputError):
    """No weights were named, and the default ones could not be downloaded."""


def find_weights(given: str = "") -> Path:
    """The file given, else the one in VISINERTIAL_DETECTOR, else the default one."""
    named = given or os.environ.get("VISINERTIAL_DETECTOR")
    if not named:
        return _default_weights()
    path = Path(named).expanduser()
    if not path.is_file():
        raise InputError(f"The detector's weights are not at {path}. {_HOW_TO_GET}")
    return path


_HOW_TO_GET = (
    f"Download https://huggingface.co/{REPOSITORY}/resolve/main/{FILE_NAME} "
    "and set VISINERTIAL_DETECTOR to its path."
)


def _default_weights() -> Path:
    path = CACHE / FILE_NAME
    if path.is_file():
        return path
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download

    with staged(CACHE) as scratch:
        try:
            content = Path(
                hf_hub_download(REPOSITORY, FILE_NAME, cache_dir=CACHE / "hub", token=False)
            ).read_bytes()
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            raise NoWeightsError(f"YOLO's weights could not be fetched. {_HOW_TO_GET}") from error
        if hashlib.sha256(content).hexdigest() != SHA256:  # a checkpoint is a pickle: it runs code
            raise NoWeightsError(f"The downloaded {FILE_NAME} has the wrong SHA-256; not using it.")
        (scratch / FILE_NAME).write_bytes(content)
    return path


def import_openvino() -> ModuleType:
    """OpenVINO without its telemetry, which it skips when that package does not import."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def import_ultralytics() -> Any:
    """ultralytics with analytics, DNS probes and run-time installs off."""
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    import ultralytics

    return ultralytics


def load_network(weights: Path) -> "torch.nn.Module":
    """The bare network: (1, 3, H, W) RGB from 0 to 1 in, (1, 56, anchors) out."""
    try:
        model = import_ultralytics().YOLO(weights).model
    except Exception as error:  # unpickling a wrong file can raise anything
        raise InputError(f"{weights} is not an ultralytics checkpoint: {error}") from error
    head = model.model[-1]
    if list(getattr(head, "kpt_shape", ())) != [17, 3] or head.nc != 1:
        raise InputError(f"{weights} is not a human pose model, as {FILE_NAME} is.")
    head.export, head.format, head.dynamic, head.end2end = True, "openvino", True, False
    return model.float().fuse(verbose=False).eval().requires_grad_(False)


def exported(weights: Path) -> Path:
    """The network in OpenVINO's format, for any input size; made on first use."""
    openvino = import_openvino()
    digest = hashlib.sha256(weights.read_bytes()).hexdigest()[:16]
    folder = CACHE / f"{digest}-openvino-{openvino.__version__.split('-')[0]}"
    if not folder.is_dir():
        import torch

        network = load_network(weights)
        log.info("Exporting the detector for this CPU, once, to %s", folder)
        with warnings.catch_warnings(), staged(CACHE) as scratch:
            warnings.simplefilter("ignore")  # tracing warns about every Python branch
            example = torch.zeros(1, 3, 96, 128)
            traced = torch.jit.trace(network, example, check_trace=False)
            model = openvino.convert_model(traced, example_input=example, input=[1, 3, -1, -1])
            openvino.save_model(model, scratch / folder.name / "model.xml")
    return folder / "model.xml"
