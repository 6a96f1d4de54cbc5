"""One person_localizer process, started with no parameters, meets each fault in turn."""

import os
from array import array
from itertools import count

import cv2
import localizer_scenes as scenes
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from localizer_robot import Robot, position_of
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import qos_profile_sensor_data
from ros_harness import PATIENCE_S, open_probe
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import Trigger

from visinertial_ros.ros.messages import image_message
from visinertial_ros.simulation.live import camera_info_message, compressed_message, imu_message

NODE = "person_localizer"


@pytest.fixture(scope="module")
def running(detector_weights):
    """As under the pip wheels: the message types that CI builds are hidden."""
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    with open_probe() as probe, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join(p for p in paths if ".ci/messages" not in p))
        with probe.running(NODE) as node:
            patch.undo()
            first_words = probe.wait_for_diagnostic("No messages").message
            yield Robot(probe, node), first_words
            assert node.interrupt() == 0
            assert "Traceback" not in node.log


@pytest.fixture
def robot(running):
    running[0].start_afresh()
    return running[0]


def values(status):
    return {pair.key: pair.value for pair in status.values}


def test_with_no_input_it_names_the_topics(running):
    robot, first_words = running
    for topic in ("image:", "image/compressed", "phone/imu:"):
        assert f"{robot.probe.namespace}/{topic}" in first_words
    assert "nothing publishes it" in robot.node.log


def test_the_right_persons_pose_comes_with_the_newest_stamp(robot):
    statuses = robot.probe.listen(DiagnosticStatus, "phone/status")
    odometry = robot.probe.listen(Odometry, "person/odom")
    pose = robot.assert_finds(0)
    robot.probe.wait_until(lambda: robot.poses[-1].header.stamp == robot.header.stamp, "the pose")
    assert len(robot.poses) < robot.index - 10  # none before the lock

    locked = [values(status) for status in statuses if values(status)["state"] == "locked"]
    assert int(locked[0]["track_id"]) >= 0 and float(locked[0]["probability"]) > 0.99
    twin = next(each for each in odometry if each.header == pose.header)
    assert twin.pose.pose == pose.pose and twin.child_frame_id == "person"
    assert np.linalg.eigvalsh(np.reshape(twin.pose.covariance, (6, 6))).min() > 0

    debug = robot.probe.listen(Image, "people/debug_image")
    frames = count(robot.index + 1)
    robot.probe.wait_until(lambda: debug, "a debug image", lambda: robot.step(next(frames)))
    assert (debug[0].width, debug[0].height) == scenes.CAMERA.size
    assert sum(marker.ns == "people" for marker in robot.markers[-1].markers) == 2


def test_best_effort_jpeg_with_a_phone_clock_from_boot(robot):
    robot.images = robot.probe.publisher(
        CompressedImage, "image/compressed", qos_profile_sensor_data
    )
    robot.encode = lambda bgr, header: compressed_message(cv2.imencode(".jpg", bgr)[1], header)
    robot.phone_stamp = lambda t: 321.0 + t
    robot.assert_finds(0)
    robot.probe.node.destroy_publisher(robot.images)


def test_a_bag_that_loops_and_is_then_released(robot):
    def padded_rgb(bgr, header):
        message = image_message(np.pad(bgr[..., ::-1], ((0, 0), (0, 4), (0, 0))), header)
        message.encoding, message.width = "rgb8", bgr.shape[1]
        return message

    robot.encode = padded_rgb
    robot.assert_finds(0)
    for index in range(robot.index + 1, 60):  # a loop is longer than any delay
        robot.step(index)
    robot.probe.spin(0.3)
    robot.assert_finds(0)
    assert robot.probe.call(Trigger, "phone/release").success
    robot.poses.clear()
    assert robot.step(robot.index + 1) and robot.step(robot.index + 1)
    robot.probe.spin(0.3)
    assert not robot.poses


def test_a_new_frame_id_is_another_person_and_reset_forgets_them(robot):
    robot.assert_finds(0)
    robot.device = "the next user"
    robot.send_imu = lambda index: [
        robot.phones[0].publish(imu_message(row, robot.phone_stamp(row[0]), robot.device))
        for row in scenes.imu(index, 1).rows
    ]
    for index in range(robot.index + 1, robot.index + 4):
        robot.step(index)
    robot.probe.spin(0.3)
    pose = robot.play_until_pose(robot.index + 1)
    del robot.send_imu
    assert scenes.nearest_actor(position_of(pose.pose), scenes.TIMES_S[robot.index])[0] == 1
    assert robot.probe.call(Trigger, f"{NODE}/reset").success
    robot.poses.clear()
    assert robot.step(robot.index + 1)
    robot.probe.spin(0.3)
    assert not robot.poses


def test_a_flood_drops_images_and_no_sample(robot):
    for index in range(150):
        robot.send_imu(index)
        robot.send_image(index)
    sent = sum(len(scenes.imu(index)) for index in range(150))

    def settled():
        reported = values(robot.probe.wait_for_diagnostic(""))
        return int(reported["phone/samples"]) == sent and reported

    robot.probe.wait_until(settled, "every sample")
    robot.probe.wait_until(lambda: robot.markers[-1].markers[0].header == robot.header, "the last")
    assert len(robot.markers) < 100


@pytest.mark.parametrize(
    ("factors", "every", "complaint"),
    [
        ([1] + [1 / 9.81] * 3 + [1] * 3, 1, "looks like g"),
        ([1] * 4 + [57.3] * 3, 1, "looks like deg/s"),
        (1, 20, "Hz is needed"),
    ],
)
def test_a_wrong_imu_is_named(robot, factors, every, complaint):
    for row in scenes.scene().actors[0].imu.rows[::every]:
        robot.phones[0].publish(imu_message(row * factors, robot.epoch_s + row[0], robot.device))
    assert robot.probe.wait_for_diagnostic(complaint).level == DiagnosticStatus.ERROR


def test_a_still_phone_is_asked_to_move(robot):
    frames, at_rest = count(), np.array([0, 0, 0, 9.81, 0, 0, 0])

    def step():
        index = next(frames)
        for t in scenes.imu(index).t:
            robot.phones[0].publish(imu_message(at_rest, robot.epoch_s + t, robot.device))
        robot.send_image(index)
        robot.probe.spin(0.1)

    robot.probe.wait_for_diagnostic("The phone is still", step)
    assert not robot.poses


def test_two_phones_on_one_topic_are_named(robot):
    for i, row in enumerate(scenes.scene().actors[0].imu.rows[:100]):
        robot.phones[0].publish(imu_message(row, robot.epoch_s + row[0], "ab"[i % 2]))
    robot.probe.wait_for_diagnostic("mixes 'b' and 'a'")


@pytest.mark.parametrize(
    ("encoding", "convert"),
    [
        ("mono8", lambda bgr: bgr[..., 1]),
        ("mono16", lambda bgr: bgr[..., 1].astype("<u2") * 256),
        ("bgra8", lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)),
        ("yuv422_yuy2", lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_YUY2)),
        ("yuv422", lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_UYVY)),
        ("bayer_rggb8", lambda bgr: bgr[..., 1]),
        ("bgr8", lambda bgr: cv2.resize(bgr, None, fx=1.5, fy=1.5)),
    ],
)
def test_people_are_seen_in_each_encoding_and_size(robot, encoding, convert):
    def encode(bgr, header):
        pixels = convert(bgr)
        (height, width), data = pixels.shape[:2], array("B", pixels.tobytes())
        return Image(header=header, encoding=encoding, height=height, width=width, data=data)

    robot.encode = encode
    assert all(robot.step(index) for index in range(7))
    assert any(marker.ns == "people" for marker in robot.markers[-1].markers)


def test_unreadable_and_slow_images_are_named(robot):
    robot.images.publish(Image(encoding="64FC3", height=2, width=2))
    robot.probe.wait_for_diagnostic("'64FC3' is not supported")
    frames = count(0, 4)
    robot.probe.wait_for_diagnostic("10 are needed", lambda: robot.step(next(frames)))


def test_an_empty_camera_info_is_named_and_a_sound_one_used(robot):
    info, frames = robot.probe.publisher(CameraInfo, "camera_info"), count()
    info.publish(CameraInfo())
    robot.probe.wait_for_diagnostic("no focal length", lambda: robot.step(next(frames)))
    info.publish(camera_info_message(scenes.CAMERA, robot.header))

    def calibrated():
        robot.step(next(frames))
        return values(robot.probe.wait_for_diagnostic(""))["calibration"] == "camera_info"

    robot.probe.wait_until(calibrated, "the calibration")


def test_without_images_the_phone_is_told(robot):
    statuses = robot.probe.listen(DiagnosticStatus, "phone/status")
    robot.probe.wait_until(lambda: "no_camera" in [values(s)["state"] for s in statuses], "a word")


def test_it_answers_only_while_active(robot):
    def change(transition):
        request = Transition(id=transition)
        return robot.probe.call(ChangeState, f"{NODE}/change_state", transition=request).success

    assert change(Transition.TRANSITION_DEACTIVATE)
    assert not robot.step(0, patience_s=1)
    assert change(Transition.TRANSITION_ACTIVATE)
    assert robot.step(1)


def test_parameters_are_described_and_range_checked(robot):
    names = ["lock_probability"]
    answer = robot.probe.call(DescribeParameters, f"{NODE}/describe_parameters", names=names)
    assert answer.descriptors[0].description and answer.descriptors[0].floating_point_range
    with open_probe() as probe, probe.running(NODE, {"lock_probability": 0.5}) as node:
        assert node.process.wait(PATIENCE_S) == 1
        assert "lock_probability" in node.log and "Traceback" not in node.log
