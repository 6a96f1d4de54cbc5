"""The node as a process, over real DDS."""

import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import walkers
import yaml

pytest.importorskip("rclpy")

from geometry_msgs.msg import Vector3Stamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.qos import qos_profile_sensor_data
from ros_harness import PATIENCE_S, imu_message, open_probe
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger

from visinertial_ros.odometry.calibration import StrideCalibration
from visinertial_ros.odometry.pedestrian import PedestrianOdometry
from visinertial_ros.recordings.calibration_file import write_calibration
from visinertial_ros.ros.messages import seconds_of, stamp_of
from visinertial_ros.ros.pedestrian_odometry import OdometryNodeSettings

NODE = "pedestrian_odometry"
CONFIG = Path(__file__).parents[2] / "config" / f"{NODE}.yaml"
WALK = walkers.walking(10).shifted(1000)


@pytest.fixture
def probe():
    with open_probe() as probe:
        yield probe


def send(probe, publisher, samples):
    """Faster than life, but not so fast that best-effort delivery drops any."""
    for index, row in enumerate(samples.rows):
        publisher.publish(imu_message(row))
        if index % 10 == 0:
            probe.spin(0.01)


def streaming(probe, publisher, samples):
    """A function that sends the next half second each time it is called, round and round."""
    starts = iter(range(0, 10**9, 25))

    def send_more():
        start = next(starts) % len(samples)
        send(probe, publisher, samples[start : start + 25])

    return send_more


def test_config_lists_every_parameter_at_its_default():
    listed = yaml.safe_load(CONFIG.read_text())[f"/**/{NODE}"]["ros__parameters"]
    assert listed == {"autostart": True, **asdict(OdometryNodeSettings())}


def test_a_walk_gives_the_cores_answer_on_every_topic_and_reset_forgets_it(probe, tmp_path):
    calibration = StrideCalibration(1.2, 0.03)
    write_calibration(tmp_path / "me.json", calibration)
    expected = PedestrianOdometry(calibration).push(WALK)
    odometry, distances = (
        probe.listen(Odometry, "phone/odom"),
        probe.listen(Float64, "phone/distance"),
    )
    paths = probe.listen(PathMessage, "phone/path")
    parameters = {"calibration": tmp_path / "me.json", "path_poses": 5}
    with probe.running(NODE, parameters) as node:
        publisher = probe.publisher(Imu, "phone/imu")
        send(probe, publisher, WALK)
        probe.wait_until(lambda: len(odometry) == len(expected), "every update")
        probe.wait_until(lambda: paths and len(paths[-1].poses) == 5, "a full path")
        last = odometry[-1]
        position = last.pose.pose.position
        assert (position.x, position.y) == pytest.approx(expected[-1].position_m, abs=0.01)
        assert distances[-1].data == pytest.approx(expected[-1].distance_m, abs=0.01)
        assert distances[-1].data > 5
        assert (last.header.frame_id, last.child_frame_id) == ("phone_odom", "phone_carrier")
        assert abs(seconds_of(last.header.stamp) - time.time()) < PATIENCE_S  # not the phone's 1010
        assert (np.diff([message.pose.covariance[0] for message in odometry]) > 0).all()
        assert min(*last.pose.covariance[::7], *last.twist.covariance[::7]) > 0

        assert probe.call(Trigger, f"{NODE}/reset").success
        send(probe, publisher, walkers.standing(3).shifted(1010))
        probe.wait_until(lambda: distances[-1].data == 0, "distance to start again")
        assert node.interrupt() == 0
        assert "Traceback" not in node.log


def test_each_fault_of_the_source_is_named(probe):
    odometry = probe.listen(Odometry, "phone/odom")
    with probe.running(NODE, ros_args=["--params-file", CONFIG]) as node:
        probe.wait_for_diagnostic(f"No messages on {probe.namespace}/phone/imu: nothing publishes")
        publisher = probe.publisher(Imu, "phone/imu", qos_profile_sensor_data)
        probe.wait_for_diagnostic("sends nothing")
        assert node.log.count("sends nothing") == 1
        long_walk = walkers.walking(120).shifted(1000)
        faulty = {
            "5 Hz": long_walk.rows[::10],
            "looks like g": long_walk.rows / [1, 9.81, 9.81, 9.81, 1, 1, 1],
            "no gravity": long_walk.rows - [0, 0, 0, 9.81, 0, 0, 0],
        }
        for text, rows in faulty.items():
            probe.wait_for_diagnostic(text, streaming(probe, publisher, WALK.from_rows(rows)))
            assert text in node.log
        assert not odometry
        probe.wait_for_diagnostic("clock jumps", streaming(probe, publisher, WALK))
        probe.call(Trigger, f"{NODE}/reset")
        frozen = WALK.from_rows(WALK.rows * [0, *[1] * 6]).shifted(7)
        probe.wait_for_diagnostic("stamps hardly advance", streaming(probe, publisher, frozen))


def test_a_topic_of_another_type_is_named(probe):
    probe.node.create_publisher(String, "phone/imu", 1)
    with probe.running(NODE):
        probe.wait_for_diagnostic("it carries std_msgs/msg/String, and Imu is needed")


def test_samples_without_stamps_take_their_arrival_time(probe):
    odometry = probe.listen(Odometry, "phone/odom")
    with probe.running(NODE):
        publisher = probe.publisher(Imu, "phone/imu")
        message = imu_message([0, 0.01, 0.02, 9.81, 0.001, 0, 0])
        probe.node.create_timer(0.02, lambda: publisher.publish(message))
        probe.wait_for_diagnostic("Waiting for movement")
        assert abs(seconds_of(odometry[-1].header.stamp) - time.time()) < PATIENCE_S
        assert odometry[-1].pose.pose.position.x == 0


def test_a_looping_bag_under_simulated_time_keeps_its_stamps_and_adds_up(probe):
    one_pass_m = list(PedestrianOdometry().replay(WALK))[-1].distance_m
    odometry, distances = (
        probe.listen(Odometry, "phone/odom"),
        probe.listen(Float64, "phone/distance"),
    )
    with probe.running(NODE, {"use_sim_time": True}):
        clock, publisher = probe.publisher(Clock, "/clock"), probe.publisher(Imu, "phone/imu")
        for start in [*range(0, len(WALK), 25)] * 2:
            clock.publish(Clock(clock=stamp_of(WALK.t[start])))
            send(probe, publisher, WALK[start : start + 25])
        probe.wait_until(lambda: distances and distances[-1].data > 1.8 * one_pass_m, "two passes")
        assert distances[-1].data < 2 * one_pass_m
        assert all(1000 <= seconds_of(each.header.stamp) <= 1010 for each in odometry)


def test_a_lifecycle_manager_is_obeyed_and_an_invalid_transition_refused(probe):
    def change(transition):
        return probe.call(ChangeState, f"{NODE}/change_state", transition=Transition(id=transition))

    moves = probe.listen(Vector3Stamped, "phone/displacement")
    move = walkers.moved_by([0.4, 0, 0.2], rate_hz=50).shifted(1000)
    with probe.running(NODE, {"autostart": False}):
        publisher = probe.publisher(Imu, "phone/imu")
        send(probe, publisher, move)
        probe.wait_for_diagnostic("Not active")
        assert not moves
        assert not change(Transition.TRANSITION_ACTIVATE).success
        assert change(Transition.TRANSITION_CONFIGURE).success
        assert change(Transition.TRANSITION_ACTIVATE).success
        assert probe.call(GetState, f"{NODE}/get_state").current_state.label == "active"
        send(probe, publisher, move)
        probe.spin(1)
        probe.wait_until(lambda: moves and abs(moves[-1].vector.x - 0.4) < 0.03, "the move")
        assert moves[-1].vector.z == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("parameters", "text"),
    [({"path_poses": 0}, "path_poses"), ({"calibration": "nowhere.json"}, "nowhere.json")],
)
def test_a_bad_parameter_stops_the_node_with_one_line(probe, parameters, text):
    with probe.running(NODE, parameters) as node:
        assert node.process.wait(PATIENCE_S) == 1
        assert text in node.log
        assert "Traceback" not in node.log
