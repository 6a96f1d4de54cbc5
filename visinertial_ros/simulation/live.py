"""A simulated scene as ROS topics: a camera, its carrier's phone, and TF."""

import time
from array import array
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu
from std_msgs.msg import Header
from tqdm import tqdm

from visinertial_ros.recordings.bag_writer import CAMERA_FRAME
from visinertial_ros.ros.messages import IMU_QOS, image_message, now_s, stamp_of
from visinertial_ros.ros.optional import tf2_msgs
from visinertial_ros.simulation.recording import frame_times, make_scene
from visinertial_ros.simulation.rendering import render
from visinertial_ros.simulation.scene import Rig, Scene
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.simulation.signals import Rng, sampled
from visinertial_ros.vision.camera import Camera

SCENES_TRIED = 12


def watchable_scene(settings: SceneSettings, rng: Rng) -> Scene:
    """Of a few scenes, the one that shows most of its people, and above all of the first."""

    def shown(scene: Scene) -> float:
        in_sight = np.mean([scene.truth(t)[0].scores for t in np.arange(0, settings.seconds)], 0)
        return float(2 * in_sight[0] + in_sight.mean())

    return max((make_scene(settings, rng) for _ in range(SCENES_TRIED)), key=shown)


class Film:
    """A scene that is drawn beforehand, so that playing it costs what a USB camera's driver does.

    Attributes:
        jpegs: One for each of `times_s`.
    """

    def __init__(self, scene: Scene, settings: SceneSettings, rng: Rng) -> None:
        self.scene, self.times_s = scene, frame_times(settings)
        images = render(scene, self.times_s, rng)
        drawing = tqdm(images, "drawing", len(self.times_s), unit="frame", disable=None)
        self.jpegs = [cv2.imencode(".jpg", image)[1] for image in drawing]

    def image(self, index: int) -> Any:
        return cv2.imdecode(self.jpegs[index], cv2.IMREAD_COLOR)

    def imu_rows(self, index: int, actor: int = 0) -> np.ndarray:
        """(N, 7) what a phone measured since the frame before."""
        imu, since_s = self.scene.actors[actor].imu, self.times_s[index - 1] if index else -1
        return imu[(imu.t > since_s) & (imu.t <= self.times_s[index])].rows


class Player:
    """Publishes a film from a fixed camera in real time, with the first actor's phone."""

    def __init__(self, node: Node, film: Film, *, compressed: bool) -> None:
        self._node, self._film, self._compressed = node, film, compressed
        kind = (CompressedImage, "image/compressed") if compressed else (Image, "image")
        self.images = node.create_publisher(*kind, 2)
        self._imu = node.create_publisher(Imu, "phone/imu", IMU_QOS.depth)
        self._info = node.create_publisher(CameraInfo, "camera_info", 1)
        if tf2_msgs:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            publisher = node.create_publisher(tf2_msgs.TFMessage, "/tf_static", latched)
            publisher.publish(tf2_msgs.TFMessage(transforms=transforms(film.scene.rig, 0.0, 0.0)))

    def play(self, frames: int | None = None) -> None:
        """Each frame is stamped with the time at which it is due."""
        film, start_s, started_at_s = self._film, now_s(self._node) + 0.1, time.monotonic() + 0.1
        for index, t in enumerate(film.times_s[:frames]):
            header = Header(stamp=stamp_of(start_s + t), frame_id=CAMERA_FRAME)
            if self._compressed:
                image = compressed_message(film.jpegs[index], header)
            else:
                image = image_message(film.image(index), header)
            time.sleep(max(started_at_s + t - time.monotonic(), 0))
            self.images.publish(image)
            for row in film.imu_rows(index):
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
