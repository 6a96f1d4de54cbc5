"""A simulated scene as ROS topics: a camera, its carrier's phone, and TF."""

import time
from array import array

import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu
from std_msgs.msg import Header

from visinertial_ros.recordings.bag_writer import CAMERA_FRAME
from visinertial_ros.ros.messages import IMU_QOS, image_message, now_s, stamp_of
from visinertial_ros.ros.optional import tf2_msgs
from visinertial_ros.simulation.film import Film
from visinertial_ros.simulation.scene import Rig
from visinertial_ros.simulation.signals import sampled
from visinertial_ros.vision.camera import Camera


class Player:
    """Publishes a film from a fixed camera in real time, with the first actor's phone."""

    def __init__(self, node: Node, film: Film, *, compressed: bool) -> None:
        self._node, self.film, self._compressed = node, film, compressed
        kind = (CompressedImage, "image/compressed") if compressed else (Image, "image")
        self.images = node.create_publisher(*kind, 2)
        self._imu = node.create_publisher(Imu, "phone/imu", IMU_QOS.depth)
        self._info = node.create_publisher(CameraInfo, "camera_info", 1)
        if tf2_msgs:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            publisher = node.create_publisher(tf2_msgs.TFMessage, "/tf_static", latched)
            publisher.publish(tf2_msgs.TFMessage(transforms=transforms(film.scene.rig, 0.0, 0.0)))

    def play(
        self,
        frames: int | None = None,
        *,
        behind_s: float = 0.0,
        blind: range = range(0),
        deaf: range = range(0),
    ) -> None:
        """Each frame is stamped `behind_s` before it is due. Images or samples may be left out."""
        film, started_at_s = self.film, time.monotonic() + 0.1
        start_s = now_s(self._node) + 0.1 - behind_s
        for index, t in enumerate(film.times_s[:frames]):
            header = Header(stamp=stamp_of(start_s + t), frame_id=CAMERA_FRAME)
            if self._compressed:
                image = compressed_message(film.jpegs[index], header)
            else:
                image = image_message(film.image(index), header)
            time.sleep(max(started_at_s + t - time.monotonic(), 0))
            if index not in blind:
                self.images.publish(image)
            for row in () if index in deaf else film.imu_rows(index):
                self._imu.publish(imu_message(row, start_s + row[0]))
            self._info.publish(camera_info_message(film.scene.rig.camera, header))


def compressed_message(jpeg: np.ndarray, header: Header) -> CompressedImage:
    return CompressedImage(header=header, format="jpeg", data=array("B", jpeg.tobytes()))


def imu_message(row: np.ndarray, stamp_s: float, frame_id: str = "phone") -> Imu:
    _, ax, ay, az, gx, gy, gz = row.tolist()
    return Imu(
        header=Header(stamp=stamp_of(stamp_s), frame_id=frame_id),
        linear_acceleration=Vector3(x=ax, y=ay, z=az),
        angular_velocity=Vector3(x=gx, y=gy, z=gz),
    )


def camera_info_message(camera: Camera, header: Header) -> CameraInfo:
    (fx, fy), (cx, cy), (width, height) = camera.focal_px, camera.centre_px, camera.size
    k = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1.0])
    return CameraInfo(header=header, width=width, height=height, k=k, distortion_model="plumb_bob")


def transforms(rig: Rig, t: float, stamp_s: float) -> list[TransformStamped]:
    """From `odom`, which is the scene's world, by way of `base_footprint` to the camera."""
    x, y, z = sampled(rig.position_m, np.array(t)).tolist()
    turn = Rotation.from_matrix(sampled(rig.axes, np.array(t))).as_quat().tolist()
    base, camera = (
        TransformStamped(
            header=Header(stamp=stamp_of(stamp_s), frame_id=parent), child_frame_id=child
        )
        for parent, child in (("odom", "base_footprint"), ("base_footprint", CAMERA_FRAME))
    )
    base.transform.translation, camera.transform.translation = Vector3(x=x, y=y), Vector3(z=z)
    camera.transform.rotation = Quaternion(**dict(zip("xyzw", turn, strict=True)))
    return [base, camera]
