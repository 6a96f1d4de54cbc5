"""What a person detector returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from visinertial_ros.vision.frame import Frame

# Rows of `keypoints`, in COCO's order. Pairs are left, right.
KEYPOINT_COUNT = 17
NOSE = 0
EYES = [1, 2]
EARS = [3, 4]
SHOULDERS = [5, 6]
ELBOWS = [7, 8]
WRISTS = [9, 10]
HIPS = [11, 12]
KNEES = [13, 14]
ANKLES = [15, 16]
SEEN = 0.5  # the confidence from which a keypoint is seen rather than guessed

MIN_SIDE_PX = 4.0


@dataclass(frozen=True)
class Detections:
    """The people in one frame, in that frame's pixels.

    Attributes:
        boxes: (N, 4) x1, y1, x2, y2.
        scores: (N,) from 0 to 1.
        keypoints: (N, 17, 3) x, y, confidence. Zeros from a detector that has none.
    """

    boxes: np.ndarray
    scores: np.ndarray
    keypoints: np.ndarray

    @classmethod
    def from_boxes(cls, boxes: np.ndarray, scores: np.ndarray | None = None) -> "Detections":
        boxes = np.asarray(boxes, float).reshape(-1, 4)
        scores = np.ones(len(boxes)) if scores is None else np.asarray(scores, float)
        return cls(boxes, scores, np.zeros((len(boxes), KEYPOINT_COUNT, 3)))

    def within(self, size: tuple[int, int], most: int) -> "Detections":
        """The `most` tallest boxes that are finite and have some area inside the image."""
        boxes = np.clip(self.boxes, 0, size * 2)
        sides = boxes[:, 2:] - boxes[:, :2]
        usable = np.flatnonzero((sides >= MIN_SIDE_PX).all(axis=1) & np.isfinite(self.scores))
        kept = usable[np.argsort(-sides[usable, 1], kind="stable")[:most]]
        return Detections(boxes[kept], self.scores[kept], np.nan_to_num(self.keypoints[kept]))


Detector = Callable[[Frame], Detections]


def box_iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N, M) intersection over union of (N, 4) and (M, 4) boxes."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    shared = sides.clip(0).prod(axis=2)
    area_a, area_b = ((box[:, 2:] - box[:, :2]).prod(axis=1) for box in (a, b))
    return shared / np.maximum(area_a[:, None] + area_b - shared, 1e-9)
