"""The same serialised messages, once from a bag and once over DDS, with YOLO on the pixels."""

import pytest
from rosbags.highlevel import AnyReader
from small_scene import scene

from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.offline.locate import locate
from visinertial_ros.recordings.messages import stamp_s

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseStamped
from ros_harness import open_probe
from sensor_msgs.msg import CameraInfo, CompressedImage, Imu
from visualization_msgs.msg import MarkerArray

TYPES = {"/phone/imu": Imu, "/camera_info": CameraInfo, "/image/compressed": CompressedImage}


def by_stamp(poses):
    at = {round(stamp_s(message), 3): message.pose.position for message in poses}
    return {stamp: [p.x, p.y, p.z] for stamp, p in at.items()}


def live_poses(recording, detector):
    """The next image waits for the answer to the last, so that a busy machine drops none."""
    with (
        open_probe() as probe,
        probe.running("person_localizer", {"detector": detector}),
        AnyReader([recording]) as bag,
    ):
        poses, answers = (
            probe.listen(PoseStamped, "person/pose"),
            probe.listen(MarkerArray, "people/markers"),
        )
        publishers = {topic: probe.publisher(kind, topic[1:]) for topic, kind in TYPES.items()}
        for connection, _, data in bag.messages():
            is_image = TYPES[connection.topic] is CompressedImage
            if is_image:
                probe.spin(0.02)  # DDS keeps no order between topics
                answers.clear()
            publishers[connection.topic].publish(bytes(data))
            if is_image:
                probe.wait_until(lambda: answers, "the answer to an image")
        probe.spin(0.5)
    return by_stamp(poses)


def test_the_same_poses_at_the_same_stamps(detector_weights, tmp_path):
    settings = LocalizerSettings(detector=str(detector_weights))
    locate(scene() / "bag", out=tmp_path, settings=settings, video=False, bag=True)
    with AnyReader([tmp_path / "result_bag"]) as bag:
        messages = bag.messages(bag.topics["/person/pose"].connections)
        replayed = by_stamp(bag.deserialize(data, each.msgtype) for each, _, data in messages)
    live = live_poses(scene() / "bag", detector_weights)
    # A sample that the image overtakes can move the moment of the lock by a step of the matcher.
    assert len(replayed) > 30 and len(replayed.keys() ^ live.keys()) <= 4
    for stamp in replayed.keys() & live.keys():
        assert live[stamp] == pytest.approx(replayed[stamp], abs=1e-3)
