"""Plays the small scene to a person_localizer process, one frame at a time."""

import itertools
import time

import localizer_scenes as scenes
import numpy as np
from geometry_msgs.msg import PoseStamped
from ros_harness import PATIENCE_S
from sensor_msgs.msg import Image, Imu
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from visinertial_ros.recordings.bag_writer import CAMERA_FRAME
from visinertial_ros.ros.messages import image_message, seconds_of, stamp_of
from visinertial_ros.simulation.live import imu_message

RESEND_S = 3.0
_epochs_s = itertools.count(10_000, 1000)


def position_of(pose):
    return np.array([pose.position.x, pose.position.y, pose.position.z])


class Robot:
    """Each frame waits for the node's markers, so that no test depends on the machine's speed.

    Attributes:
        encode: Makes the image message from a BGR image and a header.
        also: Called with each frame's index and header, just before it is sent.
    """

    def __init__(self, probe, node, phones=("phone",), image="image", prefix="person"):
        self.probe, self.node = probe, node
        self.poses = probe.listen(PoseStamped, f"{prefix}/pose")
        self.markers = probe.listen(MarkerArray, "people/markers")
        self.raw_images = probe.publisher(Image, image, 2)
        self.phones = [probe.publisher(Imu, f"{name}/imu") for name in phones]
        self.start_afresh()

    def start_afresh(self):
        """A later time and another device, as the next user would bring."""
        self.epoch_s = next(_epochs_s)
        self.device, self.images, self.encode = f"{self.epoch_s}", self.raw_images, image_message
        self.camera_stamp = self.phone_stamp = lambda t: self.epoch_s + t
        self.also = lambda index, header: None
        self.poses.clear()

    def send_imu(self, index, factors=1.0):
        for actor, publisher in enumerate(self.phones):
            for row in scenes.imu(index, actor).rows:
                publisher.publish(imu_message(row * factors, self.phone_stamp(row[0]), self.device))

    def send_image(self, index):
        self.header = Header(
            stamp=stamp_of(self.camera_stamp(scenes.TIMES_S[index])), frame_id=CAMERA_FRAME
        )
        self.also(index, self.header)
        self.images.publish(self.encode(scenes.images()[index], self.header))

    def step(self, index, patience_s=PATIENCE_S):
        """True once the node has answered. A frame that best effort lost is sent again."""
        self.index, end_s = index, time.monotonic() + patience_s
        self.markers.clear()
        self.send_imu(index)
        while not self.markers and time.monotonic() < end_s:
            self.send_image(index)
            resend_s = min(time.monotonic() + RESEND_S, end_s)
            while not self.markers and time.monotonic() < resend_s:
                self.probe.executor.spin_once(timeout_sec=0.05)
        return bool(self.markers)

    def play_until_pose(self, start=0):
        """The pose of the newest frame, a moment after the lock."""
        self.poses.clear()
        for index in range(start, len(scenes.TIMES_S)):
            assert self.step(index), "the node did not answer"
            if len(self.poses) >= 3:
                self.probe.spin(0.2)
                return self.poses[-1]
        raise AssertionError("nobody was locked")

    def assert_finds(self, actor=0):
        pose = self.play_until_pose()
        nearest, error = scenes.nearest_actor(position_of(pose.pose), scenes.TIMES_S[self.index])
        assert (nearest, pose.header.frame_id) == (actor, CAMERA_FRAME)
        assert error < 0.2 and seconds_of(pose.header.stamp) > 0
        return pose
