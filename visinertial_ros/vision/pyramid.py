"""A grey image at full, half, quarter... resolution, each made when first needed."""

import math

import cv2
import numpy as np

MIN_SIDE_PX = 16


class Pyramid:
    def __init__(self, gray: np.ndarray) -> None:
        self._levels = [gray]

    def level_for(self, length_px: float, at_most_px: float) -> int:
        """The finest level at which something `length_px` long measures `at_most_px` or less."""
        coarsest = math.floor(math.log2(min(self._levels[0].shape) / MIN_SIDE_PX))
        return max(0, min(math.ceil(math.log2(length_px / at_most_px)), coarsest))

    def __getitem__(self, level: int) -> np.ndarray:
        """The image, reduced 2 ** level times."""
        while level >= len(self._levels):
            height, width = (side // 2 for side in self._levels[-1].shape)
            even = self._levels[-1][: 2 * height, : 2 * width]  # OpenCV's fast case
            self._levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        return self._levels[level]
