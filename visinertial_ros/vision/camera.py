"""The camera's geometry."""

import math
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from visinertial_ros.errors import InputError

FISHEYE_MODELS = ("equidistant", "fisheye")
POLYNOMIAL_MODELS = ("plumb_bob", "rational_polynomial", "")
SAME_SHAPE = 0.02  # 848x480 and 1280x720 are the same picture
# OpenCV's default of five steps leaves pixels of error in the corners of a wide lens.
_UNTIL_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # merged in OpenCV 5


class Intrinsics(Protocol):
    """What a `CameraInfo` says, such as `recordings.messages.Calibration`."""

    @property
    def size(self) -> tuple[int, int]: ...
    @property
    def k(self) -> np.ndarray: ...
    @property
    def d(self) -> np.ndarray: ...
    @property
    def distortion_model(self) -> str: ...
    @property
    def frame_id(self) -> str: ...


@dataclass(frozen=True)
class Camera:
    """Its optical frame has x right, y down and z ahead (REP 103).

    Attributes:
        distortion: OpenCV's coefficients: 4 for a `fisheye`, else 8, or none for a pinhole.
    """

    size: tuple[int, int]
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_field_of_view(cls, size: tuple[int, int], horizontal_deg: float) -> "Camera":
        focal_px = size[0] / 2 / math.tan(math.radians(horizontal_deg) / 2)
        return cls(size, (focal_px, focal_px), (size[0] / 2, size[1] / 2))

    @classmethod
    def from_intrinsics(cls, intrinsics: Intrinsics, size: tuple[int, int]) -> "Camera":
        """The calibrated camera, for images that were scaled to `size`.

        Raises:
            InputError: The calibration is empty, of an unknown kind, or for another picture.
        """
        k, d, model = intrinsics.k, intrinsics.d, intrinsics.distortion_model
        if not (np.isfinite([*k.flat, *d]).all() and k[0, 0] > 1 and k[1, 1] > 1):
            raise InputError("camera_info holds no focal length: calibrate the camera")
        if d.any() and model not in FISHEYE_MODELS + POLYNOMIAL_MODELS:
            raise InputError(f"camera_info has the unknown distortion model {model!r}")
        width, height = intrinsics.size if all(intrinsics.size) else size
        scale = np.divide(size, (width, height))
        if abs(scale[0] / scale[1] - 1) > SAME_SHAPE:
            raise InputError(
                f"camera_info is for {width}x{height} and the images are {size[0]}x{size[1]}: "
                "calibrate the camera in that shape"
            )
        fisheye = model in FISHEYE_MODELS
        distortion = (*d.tolist(), *[0.0] * 8)[: 4 if fisheye else 8 * bool(d.any())]
        (fx, fy), (cx, cy) = (k.diagonal()[:2] * scale).tolist(), (k[:2, 2] * scale).tolist()
        return cls(size, (fx, fy), (cx, cy), distortion, fisheye)

    def project(self, points_m: np.ndarray) -> np.ndarray:
        """(..., 3) points in the optical frame to (..., 2) pixels."""
        slopes = points_m[..., :2] / np.maximum(points_m[..., 2:], 1e-3)
        if self.distortion and slopes.size:
            slopes = self._distorted(slopes.reshape(-1, 1, 2).astype(float)).reshape(slopes.shape)
        return slopes * self.focal_px + self.centre_px

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """(..., 2) pixels to (..., 3) directions in the optical frame, with z = 1."""
        slopes = (pixels - self.centre_px) / self.focal_px
        if self.distortion and slopes.size:
            slopes = self._undistorted(slopes.reshape(-1, 1, 2)).reshape(slopes.shape)
        return np.concatenate([slopes, np.ones_like(slopes[..., :1])], axis=-1)

    def _distorted(self, slopes: np.ndarray) -> np.ndarray:
        lens = np.eye(3), np.array(self.distortion)
        if self.fisheye:
            return cv2.fisheye.distortPoints(slopes, *lens)
        return cv2.projectPoints(np.insert(slopes, 2, 1, axis=2), np.zeros(3), np.zeros(3), *lens)[
            0
        ]

    def _undistorted(self, slopes: np.ndarray) -> np.ndarray:
        lens = np.eye(3), np.array(self.distortion)
        if self.fisheye:
            return cv2.fisheye.undistortPoints(slopes, *lens)
        return _undistort(slopes, *lens, R=None, P=None, criteria=_UNTIL_CONVERGED)
