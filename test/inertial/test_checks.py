import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

from visinertial_ros.inertial.checks import has_gravity, problem_with, sample_rate_hz
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.recordings.datasets import recordings


def gentle_walk(rate_hz=50.0, acc_scale=1.0, gyro_scale=1.0):
    t = np.arange(0, 12, 1 / rate_hz)
    step = np.sin(2 * np.pi * 1.7 * t)[:, None]
    acc = [0, 4.0, 8.96] + step * [0.1, 0.4, 0.9]
    return ImuSamples(t, acc * acc_scale, step * [0.12, 0.05, 0.05] * gyro_scale)


@pytest.mark.parametrize("rate_hz", [14.7, 50, 500])
def test_a_walk_has_no_problem(rate_hz):
    assert problem_with(gentle_walk(rate_hz)) is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rate_hz": 10}, "10 Hz"),
        ({"rate_hz": 5000}, "over the limit"),
        ({"acc_scale": 1 / 9.81}, "looks like g"),
        ({"acc_scale": 1 / 0.3048}, "too large"),
        ({"acc_scale": 100}, "too large"),
        ({"gyro_scale": 57.3}, "deg/s"),
    ],
)
def test_wrong_rates_and_units_are_named(change, words):
    assert words in problem_with(gentle_walk(**change))


def test_spinning_about_the_vertical_is_not_taken_for_degrees():
    t = np.arange(500) / 50
    samples = ImuSamples(t, np.tile([0, 0, 9.81], (500, 1)), np.tile([0, 0, 8.0], (500, 1)))
    assert problem_with(samples) is None


def test_a_pause_does_not_lower_the_rate():
    t = np.arange(200) / 100
    assert sample_rate_hz(np.r_[t, t + 60]) == pytest.approx(100)


def test_shaking_is_not_gravity_and_tumbling_does_not_hide_it():
    angle = np.arange(500) / 50 * 2 * np.pi
    circle = np.column_stack([np.sin(angle), np.cos(angle), 0 * angle])
    assert has_gravity(9.81 * circle)
    assert not has_gravity(circle * [20, 2, 0])


def test_real_recordings_pass_and_fail_in_other_units(shared_data):
    folder = shared_data / "walks"
    walks = [walk for split in ("train", "test", "test-seen") for walk in recordings(folder, split)]
    caught = []
    while walks:
        walk = walks.pop()
        t, acc, gyro = walk.imu.t, walk.imu.acc, walk.imu.gyro
        up = uniform_filter1d(acc, 50, axis=0)
        linear = acc - 9.81 * up / np.linalg.norm(up, axis=1, keepdims=True)
        assert has_gravity(acc), walk.path
        assert problem_with(walk.imu) is None, walk.path
        assert problem_with(ImuSamples(t, linear, gyro)) is None, walk.path
        wrong = ImuSamples(t, acc / 9.81, gyro), ImuSamples(t, acc, np.degrees(gyro))
        caught.append([problem_with(samples) is not None for samples in wrong])
    assert (np.mean(caught, axis=0) > [0.98, 0.95]).all()
