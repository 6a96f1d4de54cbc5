"""One camera image, in the two forms that vision uses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright image. Flow needs brightness on every frame; only detection needs colour.

    Both forms may share memory with their source: copy one before drawing on it.

    Attributes:
        t: seconds on the camera's clock.
        gray: (H, W) uint8 brightness at full resolution. Its rows may be padded.
        colour: gives (height, width, 3) uint8 BGR for a (width, height), computed when called.
    """

    t: float
    gray: np.ndarray
    colour: Callable[[int, int], np.ndarray]

    @classmethod
    def from_bgr(cls, t: float, image: np.ndarray) -> "Frame":
        return cls(t, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), partial(resized, image))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return self.gray.shape[1], self.gray.shape[0]


def fitted(size: tuple[int, int], longer_px: int) -> tuple[int, int]:
    """The size of the same shape whose longer side is `longer_px`, in even numbers."""
    width, height = (max(2, round(side * longer_px / max(size) / 2) * 2) for side in size)
    return width, height


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Bilinear, as the detector was trained; the image itself if it has that size already."""
    if image.shape[:2] == (height, width):
        return image
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
