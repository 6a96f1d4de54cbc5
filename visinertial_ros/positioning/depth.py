"""Reads a person's distance off a depth image that is aligned with the camera's."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from visinertial_ros.vision.camera import SAME_SHAPE
from visinertial_ros.vision.camera_motion import inside

MAX_AGE_S = 0.15
KEPT_IMAGES = 4
MIN_SAMPLES = 6
# Where the trunk is sampled, in statures from the anchor: 10 cm wide and 24 cm high.
PATCH = np.stack(np.meshgrid(np.linspace(-0.03, 0.03, 5), np.linspace(-0.07, 0.07, 5)), -1)


@dataclass(frozen=True)
class DepthImage:
    """(H, W) metres along the optical axis, NaN where unknown, at any resolution."""

    t: float
    metres: np.ndarray
    frame_id: str = ""

    def trunk_depth_m(
        self, anchor_px: np.ndarray, stature_px: float, hiding: np.ndarray, size: tuple[int, int]
    ) -> float | None:
        """The median around a pixel of an image of `size`, outside the (N, 4) boxes `hiding`."""
        pixels = anchor_px + PATCH.reshape(-1, 2) * stature_px
        usable = ((pixels >= 0) & (pixels < size)).all(axis=1) & ~inside(pixels, hiding).any(axis=1)
        columns, rows = (pixels[usable] / size * self.metres.shape[::-1]).astype(int).T
        depths_m = np.sort(self.metres[rows, columns])
        depths_m = depths_m[np.isfinite(depths_m) & (depths_m > 0)]
        return float(depths_m[len(depths_m) // 2]) if len(depths_m) >= MIN_SAMPLES else None


class DepthImages:
    """Pairs depth images with frames.

    Attributes:
        problem: Why the latest could not be used, if so.
    """

    def __init__(self) -> None:
        self.problem: str | None = None
        self._images: deque[DepthImage] = deque(maxlen=KEPT_IMAGES)

    def add(self, image: DepthImage) -> None:
        self._images.append(image)

    def matching(self, stamp_s: float, size: tuple[int, int], frame_id: str) -> DepthImage | None:
        """The one nearest in time to a frame, if it shows the same picture."""
        if not self._images:
            return None
        image = min(reversed(self._images), key=lambda image: abs(image.t - stamp_s))
        height, width = image.metres.shape
        self.problem = None
        if frame_id and image.frame_id not in ("", frame_id):
            self.problem = f"it is in {image.frame_id!r} and the images in {frame_id!r}: align it"
        elif abs(width * size[1] / (height * size[0]) - 1) > SAME_SHAPE:
            self.problem = f"it is {width}x{height} and the images {size[0]}x{size[1]}: align it"
        elif abs(image.t - stamp_s) > MAX_AGE_S:
            self.problem = f"its newest stamp is {image.t - stamp_s:+.1f} s from the image's"
        return None if self.problem else image
