"""Scores every recording in a folder, and keeps each score so that a second run resumes."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.against_truth import Judge, PhoneScore, totals
from visinertial_ros.evaluation.recordings.folder import (
    LABELS_FILE,
    Recording,
    open_recording,
    recording_folders,
)
from visinertial_ros.evaluation.recordings.workers import Failure, for_each
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.offline.playing import played
from visinertial_ros.recordings.output import write_file

FORMAT = 1
SCORES_FILE, KEPT_FOLDER = "scores.json", "finished"


@dataclass(frozen=True)
class FolderScore:
    """How well the carriers were found.

    Attributes:
        recordings: By the folder's name, then by phone.
        failures: Why each of the other recordings has no score.
    """

    recordings: dict[str, dict[str, PhoneScore]]
    failures: dict[str, str]

    @property
    def totals(self) -> dict[str, float | None]:
        return totals([score for phones in self.recordings.values() for score in phones.values()])


def score_recordings(
    folder: str | PathLike[str],
    out: str | PathLike[str] = "out/recordings",
    *,
    settings: LocalizerSettings | None = None,
    detections: str | None = None,
    jobs: int = 1,
) -> FolderScore:
    """Score each labelled recording in `folder`, and write `scores.json` into `out`.

    A recording is not played again while its files, the settings and the weights are unchanged.

    Args:
        detections: The name of a file in each recording's folder, to use instead of the detector.
        jobs: How many processes. More than one need `if __name__ == "__main__":` in a script.

    Raises:
        InputError: No recording could be scored. Earlier scores are then untouched.
    """
    out, settings = Path(out), settings or LocalizerSettings()
    work = partial(_resumed, out / KEPT_FOLDER, _method(settings), settings, detections)
    results = for_each(work, recording_folders(Path(folder), ignored=out), jobs)
    scores = FolderScore(
        {path.name: each for path, each in results.items() if not isinstance(each, Failure)},
        {path.name: each.reason for path, each in results.items() if isinstance(each, Failure)},
    )
    if not scores.recordings:
        raise InputError(f"No recording could be scored. {next(iter(scores.failures.values()))}")
    content = {"format": FORMAT, "totals": scores.totals, **asdict(scores)}
    write_file(out / SCORES_FILE, json.dumps(content, indent=1).encode())
    return scores


def _resumed(
    kept: Path, method: str, settings: LocalizerSettings, detections: str | None, folder: Path
) -> dict[str, PhoneScore]:
    recording = open_recording(folder, detections)
    if recording.truth is None:
        raise InputError(f"{folder} has no {LABELS_FILE}.")
    path = kept / f"{_fingerprint(method, recording)}.json"
    if path.exists():
        return {phone: PhoneScore(**each) for phone, each in json.loads(path.read_bytes()).items()}
    with played(recording.inputs, settings) as (phones, steps):
        judge = Judge(recording.truth, phones)
        for step in steps:
            judge.add(step)
    scores = judge.scores()
    write_file(path, json.dumps({phone: asdict(each) for phone, each in scores.items()}).encode())
    return scores


def _method(settings: LocalizerSettings) -> str:
    """Everything but the recording that a score depends on."""
    network = MatchingNetwork.load(Path(settings.model) if settings.model else None)
    weights = b"".join(tensor.numpy().tobytes() for tensor in network.state_dict().values())
    detector = settings.detector or os.environ.get("VISINERTIAL_DETECTOR")
    versions = FORMAT, version("visinertial_ros"), hashlib.sha256(weights).hexdigest()
    return repr((versions, settings, detector and _states(Path(detector))))


def _fingerprint(method: str, recording: Recording) -> str:
    states = [_states(path) for path in recording.files]
    return hashlib.sha256(repr((method, states)).encode()).hexdigest()[:32]


def _states(path: Path) -> list[tuple[Path, int, int]]:
    files = sorted(path.resolve().iterdir()) if path.is_dir() else [path.resolve()]
    return [(f, f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()]
