"""The camera's geometry."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Camera:
    """A pinhole camera. Its optical frame has x right, y down and z ahead (REP 103)."""

    size: tuple[int, int]
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]

    @classmethod
    def from_field_of_view(cls, size: tuple[int, int], horizontal_deg: float) -> "Camera":
        focal_px = size[0] / 2 / math.tan(math.radians(horizontal_deg) / 2)
        return cls(size, (focal_px, focal_px), (size[0] / 2, size[1] / 2))

    def project(self, points_m: np.ndarray) -> np.ndarray:
        """(..., 3) points in the optical frame to (..., 2) pixels."""
        depth_m = np.maximum(points_m[..., 2:], 1e-3)
        return points_m[..., :2] / depth_m * self.focal_px + self.centre_px

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """(..., 2) pixels to (..., 3) directions in the optical frame, with z = 1."""
        slopes = (pixels - self.centre_px) / self.focal_px
        return np.concatenate([slopes, np.ones_like(slopes[..., :1])], axis=-1)
