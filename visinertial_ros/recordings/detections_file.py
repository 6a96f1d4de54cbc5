"""Detections made elsewhere, as JSON lines: one object for each frame that was looked at."""

import json
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.vision.detections import KEYPOINT_COUNT, Detections

MAX_BYTES = 2**30


def detections_line(frame: int, detections: Detections) -> str:
    arrays = {name: np.round(array, 2).tolist() for name, array in vars(detections).items()}
    return json.dumps({"frame": frame, **arrays}) + "\n"


def read_detections(path: Path) -> dict[int, Detections]:
    """By frame number, counted from 0."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 30} GiB.")
    by_frame = {}
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    record = json.loads(line)
                    by_frame[int(record["frame"])] = _detections(record)
                except (ValueError, KeyError, TypeError, RecursionError) as error:
                    raise InputError(
                        f'{path}, line {number}: expected {{"frame": 0, "boxes": '
                        f"[[x1, y1, x2, y2], ...]}} and got {type(error).__name__}: {error}"
                    ) from error
    return by_frame


def _detections(record: dict) -> Detections:
    count = len(record["boxes"])
    return Detections(
        np.array(record["boxes"], float).reshape(count, 4),
        np.array(record.get("scores", np.ones(count)), float).reshape(count),
        np.array(record.get("keypoints", np.zeros((count, KEYPOINT_COUNT, 3))), float).reshape(
            count, KEYPOINT_COUNT, 3
        ),
    )
