"""A folder with a subfolder for each recording: its inputs, and the truth if there is one."""

from dataclasses import dataclass, replace
from pathlib import Path

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.against_truth import Truth, simulated_truth
from visinertial_ros.offline.replay import Inputs
from visinertial_ros.recordings.bag_paths import is_bag
from visinertial_ros.recordings.labels_file import read_labels
from visinertial_ros.recordings.mot_file import read_mot
from visinertial_ros.recordings.tables import SPREADSHEETS

LABELS_FILE, SIMULATED_TRUTH_FILE = "labels.yaml", "truth.jsonl"
VIDEOS = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi")
LOGS = (".csv", ".tsv", ".zip", ".json", *SPREADSHEETS)


@dataclass(frozen=True)
class Recording:
    """One folder's worth.

    Attributes:
        truth: None if it has no labels.
        files: Everything that its score depends on.
    """

    inputs: Inputs
    truth: Truth | None
    files: list[Path]


def recording_folders(folder: Path, *, ignored: Path | None = None) -> list[Path]:
    """The subfolders, or the folder itself if it holds labels. `ignored` is where results go."""
    if any((folder / name).exists() for name in (LABELS_FILE, SIMULATED_TRUTH_FILE)):
        return [folder.resolve()]
    found = [
        path
        for path in _visible(folder)
        if path.is_dir() and not (ignored and ignored.resolve().is_relative_to(path.resolve()))
    ]
    if not found:
        raise InputError(f"{folder} must hold a folder for each recording, and has none.")
    return found


def open_recording(folder: Path, detections: str | None = None) -> Recording:
    """`detections` names a file in the folder to use instead of the detector."""
    if (folder / LABELS_FILE).exists():
        inputs, truth, sources = _labelled(folder / LABELS_FILE)
    elif (folder / SIMULATED_TRUTH_FILE).exists():
        inputs, truth, sources = _simulated(folder / SIMULATED_TRUTH_FILE)
    else:
        inputs, truth, sources = _unlabelled(folder), None, []
    inputs = replace(inputs, detections=folder / detections if detections else None)
    return Recording(inputs, truth, inputs.files + sources)


def _labelled(path: Path) -> tuple[Inputs, Truth, list[Path]]:
    labels, folder = read_labels(path), path.parent
    phones = sorted(labels.phones, key=lambda phone: phone.imu is None)  # as a replay names them
    inputs = Inputs(
        folder / labels.recording,
        tuple(folder / phone.imu for phone in phones if phone.imu is not None),
        labels.offset_s,
        imu_topics=tuple(phone.topic for phone in phones if phone.topic is not None),
        image_topic=labels.image_topic,
    )
    boxes = read_mot(folder / labels.boxes)
    if unknown := {span.track for p in phones for span in p.carried_by} - set(boxes.track_ids):
        raise InputError(f"{path} names track {min(unknown)}, which {labels.boxes} does not have.")
    return inputs, Truth(boxes, [p.carried_by for p in phones]), [path, folder / labels.boxes]


def _simulated(path: Path) -> tuple[Inputs, Truth, list[Path]]:
    phones, truth = simulated_truth(path)
    logs = tuple(path.with_name(f"{phone}.csv") for phone in phones)
    return Inputs(path.with_name("video.mp4"), logs), truth, [path]


def _unlabelled(folder: Path) -> Inputs:
    entries = _visible(folder)
    if is_bag(folder):
        cameras = [folder]
    else:
        cameras = [path for path in entries if path.suffix.lower() in VIDEOS or is_bag(path)]
    others = [path for path in entries if path not in cameras]
    logs = [path for path in others if path.suffix.lower() in LOGS]
    if len(cameras) == 1 and not logs and not is_bag(cameras[0]):
        logs = [path for path in others if path.is_dir()]  # an export that was unpacked
    if len(cameras) != 1 or len(logs) > 1:
        raise InputError(
            f"{folder} has {len(cameras)} videos or bags and {len(logs)} phone logs. "
            f"Keep one of each, or name them in {LABELS_FILE}."
        )
    return Inputs(cameras[0], tuple(logs))


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
