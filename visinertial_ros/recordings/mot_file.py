"""Boxes in MOTChallenge's text format: frame from 1, id, left, top, width, height, score."""

import math
import re
from array import array
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError

MAX_BYTES = 2**28  # ten people for four hours
MAX_INDEX = 2**31
EXPECTED = "frame (from 1), id, left, top, width, height and up to four more numbers"


@dataclass(frozen=True)
class Boxes:
    """Rows sorted by frame.

    Attributes:
        frames: (N,) counted from 0.
        track_ids: (N,) -1 in a file of detections.
        boxes: (N, 4) x1, y1, x2, y2.
        scores: (N,) as the file has them; 1 if it has none.
    """

    frames: np.ndarray
    track_ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> "Boxes":
        """From (N, 7) rows of frame from 0, id, x1, y1, x2, y2, score, in any order."""
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        return cls(rows[:, 0].astype(int), rows[:, 1].astype(int), rows[:, 2:6], rows[:, 6])

    def in_frame(self, index: int) -> "Boxes":
        rows = slice(*np.searchsorted(self.frames, [index, index + 1]))
        return Boxes(*(column[rows] for column in vars(self).values()))


def mot_line(frame: int, track_id: int, box: list[float]) -> str:
    """`frame` counts from 0."""
    x1, y1, x2, y2 = box
    return f"{frame + 1},{track_id},{x1:.1f},{y1:.1f},{x2 - x1:.1f},{y2 - y1:.1f},1,-1,-1,-1\n"


def read_mot(path: Path) -> Boxes:
    """Rows in any order. Lines of words above the first row, and empty rows, are skipped."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB.")
    values, width = array("d"), 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            cells = _cells(line)
            if cells and (width or re.match(r"[-+]?[\d.]+$", cells[0])):
                width = width or len(cells)
                try:
                    values.extend(_row(cells, width))
                except ValueError as error:
                    raise InputError(
                        f"{path}, line {number}: {error}. MOTChallenge rows hold {EXPECTED}."
                    ) from error
    if not values:
        raise InputError(f"{path} has no MOTChallenge rows of {EXPECTED}.")
    return Boxes.from_rows(np.reshape(values, (-1, 7)))


def _cells(line: str) -> list[str]:
    if ";" in line or "\t" in line:  # then a comma is a decimal mark
        line = line.replace(",", ".")
    cells = re.split(r"\s*[,;\t|]\s*| +", line.replace('"', "").rstrip(",;\t \n").lstrip(" "))
    return cells if any(cells) else []


def _row(cells: list[str], width: int) -> tuple[float, ...]:
    if len(cells) != width or not 6 <= width <= 10:
        raise ValueError(f"it has {len(cells)} values")
    frame, track_id, left, top, across, down, score = map(float, [*cells, "1"][:7])
    if not all(i.is_integer() and abs(i) < MAX_INDEX for i in (frame, track_id)) or frame < 1:
        raise ValueError(f"the frame is {cells[0]} and the id {cells[1]}")
    if not math.isfinite(left + top + across + down + score) or min(across, down) < 0:
        raise ValueError(f"{', '.join(cells[2:7])} is no box")
    return frame - 1, track_id, left, top, left + across, top + down, score
