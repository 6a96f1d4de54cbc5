"""Trained weights on disk: safetensors files that say what they hold, and in which format."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from visinertial_ros.errors import InputError

SHIPPED = Path(__file__).parent / "models"


def encode_weights(arrays: Mapping[str, np.ndarray], *, kind: str, version: int) -> bytes:
    """The content of a weights file. `kind` names the network, `version` its format."""
    return save(dict(arrays), metadata={"kind": kind, "version": str(version)})


def load_weights(path: Path, *, kind: str, version: int) -> dict[str, np.ndarray]:
    """The arrays of a weights file, if it holds this `kind` of network in this `version`."""
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read weights from {path}: {error}") from error
    found = metadata.get("kind"), metadata.get("version")
    if found != (kind, str(version)):
        raise InputError(
            f"{path} holds {found[0]!r} weights of format {found[1]}; "
            f"this needs {kind!r} weights of format {version}."
        )
    return arrays
