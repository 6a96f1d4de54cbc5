"""IDF1 against MOTChallenge labels, by py-motmetrics."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from visinertial_ros.vision.detections import box_iou

MATCH_IOU = 0.5

Boxes = dict[int, np.ndarray]  # x1, y1, x2, y2 by identity


def labelled_boxes(path: Path, frames: int) -> list[Boxes]:
    """The boxes of each frame, without those that the labels mark as not to be scored."""
    boxes: list[Boxes] = [{} for _ in range(frames)]
    for frame, person, left, top, width, height, scored in np.loadtxt(path, delimiter=",")[:, :7]:
        if scored and frame <= frames:
            boxes[int(frame) - 1][int(person)] = np.array([left, top, left + width, top + height])
    return boxes


def idf1(truth: Sequence[Boxes], tracked: Sequence[Boxes]) -> float:
    import motmetrics

    events = motmetrics.MOTAccumulator(auto_id=True)
    for true, found in zip(truth, tracked, strict=True):
        a, b = (np.reshape(list(boxes.values()), (-1, 4)) for boxes in (true, found))
        overlap = box_iou(a, b)
        events.update(list(true), list(found), np.where(overlap >= MATCH_IOU, 1 - overlap, np.nan))
    return 100 * float(motmetrics.metrics.create().compute(events, metrics=["idf1"])["idf1"].item())
