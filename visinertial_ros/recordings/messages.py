"""What ROS sensor messages say. Any object with the message's fields will do."""

import math
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from visinertial_ros.positioning.transforms import Transform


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


def transforms_in(message: Any, *, static: bool) -> list[Transform]:
    """Those of a `TFMessage`."""
    return [
        Transform(
            each.header.frame_id,
            each.child_frame_id,
            None if static else stamp_s(each),
            attrgetter(*"xyz")(each.transform.translation),
            attrgetter(*"xyzw")(each.transform.rotation),
        )
        for each in message.transforms
    ]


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
    def from_message(cls, message: Any, image_topic: str = "") -> "Calibration":
        """For images named as rectified, such as `image_rect`, the projection matrix applies."""
        k, d, p = attrgetter(*("kdp" if hasattr(message, "k") else "KDP"))(message)  # or ROS 1
        if "rect" in image_topic.removesuffix("/compressed").rpartition("/")[2] and p[0]:
            k, d = np.reshape(p, (3, 4))[:, :3], []
        return cls(
            (message.width, message.height),
            np.array(k, float).reshape(3, 3),
            np.array(d, float),
            message.distortion_model,
            message.header.frame_id,
        )
