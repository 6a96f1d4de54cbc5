import json
import re
import socket
import time
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import yaml
from fake_phones import page_batch, push, request, times, truth

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from ros_harness import PATIENCE_S, open_probe
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu

from visinertial_ros.bridge.certificate import self_signed
from visinertial_ros.bridge.settings import BridgeSettings
from visinertial_ros.ros.messages import imu_row, stamp_of

CONFIG = Path(__file__).parents[2] / "config" / "phone_bridge.yaml"
LOOPBACK = {"host": "127.0.0.1", "port": 0, "sensor_logger_port": 0}


@pytest.fixture
def probe(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with open_probe() as probe:
        yield probe


class Page:
    """Posts as the page does, to the link that the node has printed."""

    def __init__(self, probe, node):
        link = probe.wait_until(lambda: re.search(r"open (\S+)/#(\w+)", node.log), "the link")
        self.origin, self.token = link.groups()
        self._started_s = time.monotonic()

    def send(self, **phone):
        """The last second of motion."""
        now_s = time.monotonic() - self._started_s
        body = page_batch(times(now_s - 1, now_s), **phone)
        certificate = self_signed("127.0.0.1")
        return request(f"{self.origin}/samples", body, token=self.token, certificate=certificate)


@contextmanager
def bridge(probe, **parameters):
    with probe.running("phone_bridge", LOOPBACK | parameters) as node:
        yield node, Page(probe, node)


def test_from_no_phone_to_the_robot_sees_you_and_ctrl_c(probe):
    messages = probe.listen(Imu, "phone/imu")
    with bridge(probe) as (node, page):
        waiting = probe.wait_for_diagnostic("No phone is sharing")
        assert page.origin in waiting.message
        probe.wait_until(lambda: messages, "samples", meanwhile=page.send)
        assert abs(imu_row(messages[0], 0)[0] - time.time()) < PATIENCE_S
        assert messages[0].orientation_covariance[0] == -1
        assert messages[0].angular_velocity_covariance[0] == 0
        sharing = probe.wait_for_diagnostic("Sharing: phone", meanwhile=page.send)
        assert KeyValue(key="phone/frame_id", value=messages[0].header.frame_id) in sharing.values

        statuses = probe.publisher(DiagnosticStatus, "phone/status")
        lost = DiagnosticStatus(message="Come back", values=[KeyValue(key="state", value="lost")])
        told = {"phone": "phone", "state": "lost", "advice": "Come back"}
        probe.wait_until(
            lambda: json.loads(page.send()[1]) == told, "advice", lambda: statuses.publish(lost)
        )

        assert page.send(device="b")[0] == 409
        probe.wait_for_diagnostic("busy with another phone")
        probe.wait_for_diagnostic("Keep its screen on")
        assert node.interrupt() == 0
        assert "Traceback" not in node.log
        assert "No phone is sharing" in node.log
        assert node.log.count(page.token) == 1


def test_two_phones_on_simulated_time(probe):
    left, right = probe.listen(Imu, "left/imu"), probe.listen(Imu, "right/imu")
    parameters = {"phones": "[left,right]", "sensor_logger_http": True, "use_sim_time": True}
    with bridge(probe, **parameters) as (node, page):
        probe.wait_for_diagnostic("nothing has come on /clock")
        clock = probe.publisher(Clock, "/clock")
        probe.wait_for_diagnostic("No phone", lambda: clock.publish(Clock(clock=stamp_of(50))))

        t = times(0, 2, rate_hz=200)
        push_url = re.search(r"push URL is (\S+)", node.log)[1]
        assert request(push_url, push(t, sign=-1)) == (200, "OK")
        page.send(device="b", without=["rotation"])
        probe.wait_until(lambda: len(left) == len(t) and right, "every sample")
    rows = [imu_row(message, 0) for message in left]
    np.testing.assert_allclose(rows, truth(t).shifted(50 - t[-1]).rows, atol=1e-5)
    assert right[0].angular_velocity_covariance[0] == -1
    assert left[0].header.frame_id != right[0].header.frame_id


def test_it_listens_only_while_active_and_cleanup_frees_the_names(probe):
    def change(*transitions):
        for each in transitions:
            transition = Transition(id=getattr(Transition, f"TRANSITION_{each}"))
            assert probe.call(
                ChangeState, "phone_bridge/change_state", transition=transition
            ).success

    with bridge(probe, autostart=False, hold_s=600.0) as (_, page):
        assert page.send()[0] == 503
        change("CONFIGURE", "ACTIVATE")
        assert page.send()[0] == 200
        change("DEACTIVATE")
        assert page.send()[0] == 503
        change("CLEANUP", "CONFIGURE", "ACTIVATE")
        assert page.send(device="b")[0] == 200


@pytest.mark.parametrize("wrong", ["hold_s", "phones", "port"])
def test_a_bad_parameter_ends_the_node_with_one_line(probe, wrong):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        value = {"hold_s": 0.5, "phones": "[my-phone]", "port": taken.getsockname()[1]}[wrong]
        with probe.running("phone_bridge", LOOPBACK | {wrong: value}) as node:
            assert node.process.wait(PATIENCE_S) == 1
            (line,) = node.log.splitlines()
            assert wrong in line


def test_the_config_file_lists_every_parameter_at_its_default():
    listed = yaml.safe_load(CONFIG.read_text())["/**/phone_bridge"]["ros__parameters"]
    assert listed == asdict(BridgeSettings()) | {"phones": ["phone"], "autostart": True}
