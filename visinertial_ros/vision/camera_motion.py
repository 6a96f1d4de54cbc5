"""How the camera's own motion moves the image, measured on the background."""

import cv2
import numpy as np

from visinertial_ros.vision.pyramid import Pyramid

WIDTH_PX = 480  # at most; averaging over many corners makes up for the low resolution
CORNERS = 48
MIN_CORNERS = 10
REFRESH_S = 1.0
STILL_PX = 0.04  # below this the background's motion is the sensor's noise
OUTLIER_PX = 0.7
MARGIN_PX = 5  # around people: half of the flow's window


class CameraMotion:
    """Follows background corners from frame to frame."""

    def __init__(self) -> None:
        self._corners: np.ndarray = np.empty((0, 2), np.float32)
        self._refreshed_t = -np.inf
        self._found = 0

    def update(self, t: float, before: Pyramid, after: Pyramid, boxes: np.ndarray) -> np.ndarray:
        """The 3x3 homography that takes the background from one frame to the next.

        It is exact for a camera that turns or shakes. For one that drives it leaves the slow
        parallax between a person and the background, which the matcher is trained to expect.
        """
        level = before.level_for(max(before[0].shape), WIDTH_PX)
        reduction = 2.0**level
        boxes = boxes / reduction + np.array([-1, -1, 1, 1]) * MARGIN_PX
        corners = self._corners[~inside(self._corners, boxes).any(axis=-1)]
        if t - self._refreshed_t > REFRESH_S or len(corners) < 0.6 * self._found:
            corners = _background_corners(before[level], boxes)
            self._refreshed_t, self._found = t, len(corners)
        self._corners = corners
        if len(corners) < MIN_CORNERS:
            return np.eye(3)
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            before[level], after[level], corners, corners.copy(), winSize=(11, 11), maxLevel=3
        )
        corners, self._corners = corners[found[:, 0] > 0], moved[found[:, 0] > 0]
        to_level = np.diag([1 / reduction, 1 / reduction, 1])
        return np.linalg.inv(to_level) @ _fit(corners, self._corners) @ to_level


def inside(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(..., M): whether each of (..., 2) points lies in each of (M, 4) boxes."""
    x, y = points[..., :1], points[..., 1:]
    return (x > boxes[:, 0]) & (y > boxes[:, 1]) & (x < boxes[:, 2]) & (y < boxes[:, 3])


def transformed(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """(..., 2) points through a homography."""
    projected = points @ homography[:, :2].T + homography[:, 2]
    return projected[..., :2] / projected[..., 2:]


def _background_corners(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    mask = np.full(image.shape, 255, np.uint8)
    for x1, y1, x2, y2 in boxes.clip(0).astype(int):
        mask[y1:y2, x1:x2] = 0
    corners = cv2.goodFeaturesToTrack(image, CORNERS, 0.01, max(image.shape) / 16, mask=mask)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def _fit(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    if len(before) < MIN_CORNERS or np.median(np.abs(after - before).max(axis=1)) < STILL_PX:
        return np.eye(3)
    homography, agree = cv2.findHomography(before, after, cv2.USAC_FAST, OUTLIER_PX, maxIters=60)
    # Between two frames a real camera barely zooms, shears or rolls the image.
    plausible = homography is not None and np.abs(homography[:2, :2] - np.eye(2)).max() < 0.2
    return homography if plausible and agree.sum() >= MIN_CORNERS else np.eye(3)
