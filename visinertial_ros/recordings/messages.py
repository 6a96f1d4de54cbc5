"""What ROS sensor messages say. Any object with the message's fields will do."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


def stamp_s(message: Any) -> float:
    """The stamp in the message's header, in seconds."""
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


def imu_row(message: Any) -> tuple[float, ...]:
    """An `Imu` as t, ax, ay, az, gx, gy, gz.

    A covariance of -1 should mean "not measured", but phone bridges put it on valid data too.
    So it is believed only of a turn rate that is not a number.
    """
    acc, gyro = message.linear_acceleration, message.angular_velocity
    if math.isnan(gyro.x) and message.angular_velocity_covariance[0] == -1:
        return stamp_s(message), acc.x, acc.y, acc.z, 0.0, 0.0, 0.0
    return stamp_s(message), acc.x, acc.y, acc.z, gyro.x, gyro.y, gyro.z


@dataclass(frozen=True, eq=False)
class Calibration:
    """What a `CameraInfo` says.

    Attributes:
        size: width and height in pixels of the image that was calibrated.
        k: (3, 3) camera matrix. All zeros from a camera that was never calibrated.
        d: distortion coefficients, in the order of `distortion_model`.
    """

    size: tuple[int, int]
    k: np.ndarray
    d: np.ndarray
    distortion_model: str = "plumb_bob"
    frame_id: str = "camera_optical_frame"

    @classmethod
    def from_message(cls, message: Any) -> "Calibration":
        k, d = (message.k, message.d) if hasattr(message, "k") else (message.K, message.D)  # ROS 1
        return cls(
            (message.width, message.height),
            np.array(k, float).reshape(3, 3),
            np.array(d, float),
            message.distortion_model,
            message.header.frame_id,
        )
