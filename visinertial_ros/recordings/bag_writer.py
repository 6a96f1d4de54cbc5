"""ROS 2 bags for `ros2 bag play`, RViz and Foxglove, written without ROS."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Final

import cv2
import numpy as np
from rosbags.interfaces import Connection, Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.recordings.messages import Calibration

METADATA_VERSION: Final = 8  # version 9 spells QoS in a way that Humble cannot parse
CAMERA_FRAME = "camera_optical_frame"


def message(message_type: str, /, **fields: Any) -> Any:
    """A standard message, such as "std_msgs/msg/String", for `BagWriter.write`.

    Fields that are left out are zero or empty. A nested message can be given as a dict.
    """
    layout = dict(_types().fielddefs[message_type][1])
    if unknown := fields.keys() - layout.keys():
        raise TypeError(f"{message_type} has no field {', '.join(sorted(unknown))}")
    values = {name: _field(kind, fields.get(name)) for name, kind in layout.items()}
    return _types().types[message_type](**values)


def header(t: float, frame_id: str) -> dict[str, Any]:
    """The `header` field of a message."""
    sec, nanosec = divmod(_nanoseconds(t), 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame_id}


class BagWriter:
    """A new bag folder with one MCAP file. Times are seconds, and must not be negative."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(f"{path} exists already, and a bag is never overwritten.")
        self._writer = Writer(path, version=METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[tuple[str, str], Connection] = {}

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._writer.close()

    def write(self, topic: str, message: Any, t: float) -> None:
        """Record a `message(...)` as received at `t`."""
        key = "/" + topic.lstrip("/"), message.__msgtype__
        if key not in self._connections:
            self._connections[key] = self._writer.add_connection(*key, typestore=_types())
        data = _types().serialize_cdr(message, message.__msgtype__)
        self._writer.write(self._connections[key], _nanoseconds(t), data)

    def write_image(
        self,
        topic: str,
        t: float,
        bgr: np.ndarray,
        *,
        frame_id: str = CAMERA_FRAME,
        quality: int = 90,
    ) -> None:
        """A JPEG `CompressedImage`. RViz expects a topic that ends in /compressed."""
        _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
        fields = {"format": "bgr8; jpeg compressed bgr8", "data": jpeg.ravel()}
        self._write_stamped(topic, "sensor_msgs/msg/CompressedImage", t, frame_id, fields)

    def write_camera_info(self, topic: str, t: float, calibration: Calibration) -> None:
        fields = {
            "width": calibration.size[0],
            "height": calibration.size[1],
            "distortion_model": calibration.distortion_model,
            "d": calibration.d,
            "k": calibration.k.ravel(),
            "r": np.eye(3).ravel(),
            "p": np.column_stack([calibration.k, np.zeros(3)]).ravel(),
        }
        self._write_stamped(topic, "sensor_msgs/msg/CameraInfo", t, calibration.frame_id, fields)

    def write_imu(
        self,
        topic: str,
        samples: ImuSamples,
        *,
        frame_id: str = "phone",
        received_s: float | None = None,
    ) -> None:
        """An `Imu` per sample, received at its own time or all together at `received_s`."""
        for t, *row in samples.rows.tolist():
            imu = message(
                "sensor_msgs/msg/Imu",
                header=header(t, frame_id),
                orientation={"w": 1.0},
                orientation_covariance=[-1.0] + [0.0] * 8,  # REP 145: not measured
                linear_acceleration=dict(zip("xyz", row[:3], strict=True)),
                angular_velocity=dict(zip("xyz", row[3:], strict=True)),
            )
            self.write(topic, imu, t if received_s is None else received_s)

    def write_pose(
        self,
        topic: str,
        t: float,
        position_m: Sequence[float] | np.ndarray,
        orientation_xyzw: Sequence[float] | np.ndarray = (0.0, 0.0, 0.0, 1.0),
        *,
        frame_id: str = CAMERA_FRAME,
    ) -> None:
        pose = {
            "position": dict(zip("xyz", position_m, strict=True)),
            "orientation": dict(zip("xyzw", orientation_xyzw, strict=True)),
        }
        self._write_stamped(topic, "geometry_msgs/msg/PoseStamped", t, frame_id, {"pose": pose})

    def _write_stamped(
        self, topic: str, message_type: str, t: float, frame_id: str, fields: dict[str, Any]
    ) -> None:
        self.write(topic, message(message_type, header=header(t, frame_id), **fields), t)


@cache
def _types() -> Typestore:
    return get_typestore(Stores.ROS2_HUMBLE)


def _field(kind: Any, value: Any) -> Any:
    node, detail = kind
    if node == Nodetype.NAME:
        return message(detail, **value or {}) if isinstance(value, dict | None) else value
    if node == Nodetype.BASE:
        return ("" if detail[0] == "string" else 0) if value is None else value
    item, length = detail
    if value is None:
        value = [_field(item, None)] * (length if node == Nodetype.ARRAY else 0)
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_field(item, entry) for entry in value]
    return np.ascontiguousarray(value, item[1][0])


def _nanoseconds(t: float) -> int:
    if t < 0:
        raise ValueError(f"a bag cannot hold the negative time {t}")
    return int(t) * 10**9 + round(t % 1 * 1e9)
