"""Detections made elsewhere: MOTChallenge rows, or a JSON line for each frame looked at."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.mot_file import MAX_INDEX, read_mot
from visinertial_ros.vision.detections import KEYPOINT_COUNT, Detections

MAX_LINE_BYTES = 2**22  # thousands of people


def detections_line(frame: int, detections: Detections) -> str:
    arrays = {name: np.round(array, 2).tolist() for name, array in vars(detections).items()}
    return json.dumps({"frame": frame, **arrays}) + "\n"


def read_detections(path: Path) -> Iterator[Detections | None]:
    """An item for each frame, without end: None for a frame that the file does not mention."""
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    upcoming = 0
    for frame, detections in _json_lines(path) if is_json else _mot_rows(path):
        yield from repeat(None, frame - upcoming)
        yield detections
        upcoming = frame + 1
    if not upcoming:
        raise InputError(f"{path} holds no detections.")
    yield from repeat(None)


def _mot_rows(path: Path) -> Iterator[tuple[int, Detections]]:
    table = read_mot(path)
    if not ((table.scores >= 0) & (table.scores <= 1)).all():  # -1, or a classifier's margin
        table = replace(table, scores=np.ones(len(table.scores)))
    for frame in np.unique(table.frames).tolist():
        rows = table.in_frame(frame)
        counted = rows.scores > 0  # ground truth marks reflections and cars with 0
        yield frame, Detections.from_boxes(rows.boxes[counted], rows.scores[counted])


def _json_lines(path: Path) -> Iterator[tuple[int, Detections]]:
    """Streamed, as an hour of keypoints takes hundreds of megabytes."""
    last = -1
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                frame, detections = int(record["frame"]), _detections(record)
                if not last < frame < MAX_INDEX:
                    raise ValueError(f"frame {frame}, where frames must count up from 0")
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
                raise InputError(
                    f'{path}, line {number}: expected {{"frame": 0, "boxes": '
                    f"[[x1, y1, x2, y2], ...]}} and got {type(error).__name__}: {error}"
                ) from error
            last = frame
            yield frame, detections


def _detections(record: dict) -> Detections:
    count = len(record["boxes"])
    detections = Detections(
        np.array(record["boxes"], float).reshape(count, 4),
        np.array(record.get("scores", np.ones(count)), float).reshape(count),
        np.array(record.get("keypoints", np.zeros((count, KEYPOINT_COUNT, 3))), float).reshape(
            count, KEYPOINT_COUNT, 3
        ),
    )
    if not np.isfinite(detections.boxes).all():
        raise ValueError("a box that holds null, NaN or infinity")
    return detections
