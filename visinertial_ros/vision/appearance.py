"""Colour histograms of clothes: enough to tell neighbours apart, at a thousandth of a network."""

import cv2
import numpy as np

from visinertial_ros.vision.frame import Frame, fitted

IMAGE_PX = 640  # as the detector's by default, so that one conversion serves both
LEVELS = 6  # per colour channel
BANDS = ((0.03, 0.2), (0.2, 0.5), (0.5, 0.85))  # head, top and trousers, down the box
SIZE = len(BANDS) * LEVELS**3

_PATCH = (8, 40)
# Spreading each count to its neighbours keeps a change of light from emptying a bin.
_NEIGHBOURS = np.eye(LEVELS) + 0.15 * (np.eye(LEVELS, k=1) + np.eye(LEVELS, k=-1))
_SPREAD = np.kron(np.kron(_NEIGHBOURS, _NEIGHBOURS), _NEIGHBOURS).astype(np.float32)


def appearances(frame: Frame, boxes: np.ndarray) -> np.ndarray:
    """(N, SIZE) unit vectors; the dot product of two is their Bhattacharyya coefficient."""
    if not len(boxes):
        return np.empty((0, SIZE), np.float32)
    scale = IMAGE_PX / max(frame.size)
    image = frame.colour(*fitted(frame.size, IMAGE_PX))
    counts = np.array([_histograms(image, box) for box in boxes * scale], np.float32)
    roots = np.sqrt(counts.reshape(-1, LEVELS**3) @ _SPREAD).reshape(len(boxes), SIZE)
    return roots / np.linalg.norm(roots, axis=1, keepdims=True)


def _histograms(image: np.ndarray, box: np.ndarray) -> list[np.ndarray]:
    x1, y1, x2, y2 = box
    # The middle two fifths of a box are mostly person, whatever the arms and legs do.
    to_image = np.array(
        [[0.4 * (x2 - x1) / _PATCH[0], 0, 0.7 * x1 + 0.3 * x2], [0, (y2 - y1) / _PATCH[1], y1]]
    )
    patch = cv2.warpAffine(image, to_image, _PATCH, flags=cv2.WARP_INVERSE_MAP)
    # The square root gives dark clothes, which most are, their share of the bins.
    bins = (np.sqrt(patch / 256) * LEVELS).astype(int) @ [LEVELS**2, LEVELS, 1]
    rows = [slice(round(top * _PATCH[1]), round(bottom * _PATCH[1])) for top, bottom in BANDS]
    return [np.bincount(bins[band].ravel(), minlength=LEVELS**3) for band in rows]
