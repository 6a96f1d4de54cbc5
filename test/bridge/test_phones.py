import numpy as np
import pytest
from fake_phones import page_batch, push, times

from visinertial_ros.bridge.phones import Feedback, Phones, Refused
from visinertial_ros.bridge.protocol import read_page, read_sensor_logger
from visinertial_ros.bridge.session import TooFast
from visinertial_ros.bridge.settings import BridgeSettings
from visinertial_ros.errors import InputError

LOCKED = Feedback("phone", "locked")


class Robot:
    """Phones on a clock that moves a second with each upload."""

    def __init__(self, **settings):
        self.now_s = 100.0
        self.batches = []
        self.phones = Phones(
            BridgeSettings(**settings), self.batches.append, lambda: self.now_s, lambda: self.now_s
        )

    def hear(self, seconds=1, *, rate_hz=50, app=False, **phone):
        for _ in range(seconds):
            self.now_s += 1
            t = times(self.now_s - 1, self.now_s, rate_hz)
            upload = (
                read_sensor_logger(push(t, **phone)) if app else read_page(page_batch(t, **phone))
            )
            feedback = self.phones.receive(upload)
        return feedback

    def leave(self, **phone):
        self.phones.leave(read_page(page_batch(times(0, 0.1), **phone)))

    @property
    def frames(self):
        return [batch.frame_id for batch in self.batches]


def test_a_second_phone_cannot_take_or_mix_into_a_name_in_use():
    robot = Robot()
    robot.hear(device="a")
    robot.now_s += 25
    for app in (False, True):
        with pytest.raises(Refused, match="busy with another phone"):
            robot.hear(device="b", app=app)
    robot.leave(device="b")
    robot.hear(device="a")
    assert len(robot.frames) == 2
    assert len(set(robot.frames)) == 1


def test_each_name_takes_one_phone():
    robot = Robot(phones=("left", "right"))
    assert [robot.hear(device=device).phone for device in "abba"] == [
        *("left", "right", "right", "left")
    ]
    assert [batch.phone for batch in robot.batches] == ["left", "right", "right", "left"]
    with pytest.raises(Refused):
        robot.hear(device="c")


def test_a_phone_keeps_its_frame_through_any_silence_unless_another_has_come():
    robot = Robot()
    robot.hear(device="a")
    robot.now_s += 500
    robot.hear(device="a")
    robot.now_s += 30
    robot.hear(device="b")
    first, again, other = robot.frames
    assert first == again != other
    with pytest.raises(Refused):
        robot.hear(device="a")


def test_leaving_frees_the_name_and_a_straggler_does_not_take_it_back():
    robot = Robot()
    robot.hear(device="a")
    robot.leave(device="a")
    with pytest.raises(Refused, match="stopped sharing"):
        robot.hear(device="a")
    robot.hear(device="b")
    assert len(set(robot.frames)) == 2


def test_a_new_recording_replaces_the_old_one_with_a_new_frame_and_sign():
    robot = Robot()
    robot.hear(app=True, session="1", sign=-1)
    robot.hear(app=True, session="2", sign=1)
    with pytest.raises(Refused, match="started again"):
        robot.hear(app=True, session="1", sign=-1)
    assert len(set(robot.frames)) == 2
    assert all(batch.samples.acc[:, 2].min() > 0 for batch in robot.batches)


def test_a_status_is_passed_on_only_while_it_is_fresh():
    robot = Robot()
    assert robot.hear(3).state == "starting"
    robot.phones.tell(LOCKED)
    assert robot.hear() == LOCKED
    assert robot.hear(2).state == "unheard"


def test_a_new_phone_is_not_told_that_the_robot_sees_the_one_before():
    robot = Robot()
    robot.hear(3, device="a")
    robot.phones.tell(LOCKED)
    robot.leave(device="a")
    assert robot.hear(device="b").state == "starting"
    robot.phones.tell(LOCKED)  # the localizer has not had the new frame_id yet
    assert robot.hear(device="b").state == "starting"


@pytest.mark.parametrize(
    ("phone", "advice", "published"),
    [
        ({"app": True, "without": ["gravity"]}, "Switch on Accelerometer, Gravity", False),
        ({"app": True, "without": ["orientation"]}, "Switch on Orientation", False),
        ({"app": True, "without": ["gyroscope"]}, "Switch on Gyroscope", True),
        ({"app": True, "rate_hz": 5}, "The IMU rate is 5 Hz", True),
        ({"without": ["tilt"]}, "how the phone is tilted", False),
    ],
)
def test_what_is_wrong_is_said_once_the_sensors_have_had_time_to_start(phone, advice, published):
    robot = Robot()
    assert robot.hear(**phone).state == "starting"
    feedback = robot.hear(3, **phone)
    assert feedback.state == "problem"
    assert advice in feedback.advice
    assert advice in robot.phones.report("phone").problem
    assert bool(robot.batches) == published


def test_a_page_without_readings_takes_no_name():
    robot = Robot()
    with pytest.raises(InputError, match="no acceleration"):
        robot.hear(without=["acceleration", "rotation", "tilt"])
    assert robot.phones.report("phone") is None


def test_the_sample_rate_is_capped():
    robot = Robot(max_rate_hz=100.0)
    robot.hear(15, rate_hz=100)
    assert robot.phones.report("phone").rate_hz == pytest.approx(100, rel=0.01)
    with pytest.raises(TooFast, match="over 100 samples"):
        robot.hear(4, rate_hz=500)


def test_the_request_rate_is_capped():
    robot, upload = Robot(), read_page(page_batch(times(0, 0.02)))
    with pytest.raises(TooFast):
        for _ in range(700):
            robot.phones.receive(upload)


def test_nothing_is_stamped_before_the_robots_clock_has_started():
    batches = []
    Phones(BridgeSettings(), batches.append, lambda: 0.0).receive(
        read_page(page_batch(times(0, 1)))
    )
    assert not batches


def test_stamps_are_on_the_robots_clock():
    robot = Robot()
    robot.hear(3)
    stamps = np.concatenate([batch.samples.t for batch in robot.batches])
    np.testing.assert_allclose(stamps, times(100, 103) + 0.02, atol=1e-5)


@pytest.mark.parametrize(
    "wrong",
    [
        {"phones": ()},
        {"phones": ("a", "a")},
        {"phones": ("my phone",)},
        {"address": "https://robot:8443"},
        {"host": ""},
        {"token": "short"},
        {"token": "x" * 12, "sensor_logger_token": "x" * 12},
        {"key_file": "key.pem"},
    ],
)
def test_bad_settings_are_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        BridgeSettings(**wrong)
