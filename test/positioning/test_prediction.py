import cmath
from functools import cache

import numpy as np
import pytest

from visinertial_ros.evaluation.positioning.out_of_view import prediction_table
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.odometry.pedestrian import PedestrianOdometry
from visinertial_ros.positioning.place import Place
from visinertial_ros.positioning.prediction import MIN_PLAUSIBILITY, Predictor, plausibility
from visinertial_ros.simulation import procedural

OFFSET_S = 1000.0


def place(at, sigma_m=0.1):
    position_m = np.array([at.real, at.imag, 0.9])
    return Place(position_m, np.zeros(3), 0.0, np.eye(3)[0], sigma_m, sigma_m, 0.2, "body")


@cache
def walk():
    """A phone's samples, and its path as odometry has it."""
    habits = procedural.Habits(1.8, 1.2, 0.1, 0.5, stops=False)
    imu = procedural.walker(2000, habits, "hand", np.random.default_rng(0)).imu
    updates = PedestrianOdometry().push(imu)
    times_s, path = [u.t for u in updates], [complex(*u.position_m) for u in updates]
    return imu.shifted(OFFSET_S), lambda t: np.interp(t, times_s, path)


def watched(turn, until_s, heard_s=40.0):
    """The camera sees the odometry's path, turned and stretched."""
    (imu, path), predictor = walk(), Predictor(15.0)
    predictor.add(imu[imu.t < OFFSET_S + heard_s])
    for t in np.arange(3, until_s + 0.01, 0.1):
        predictor.saw(t, OFFSET_S, place(turn * path(t)))
    return predictor


@pytest.mark.parametrize("turn", [cmath.rect(1.15, 2.0), cmath.rect(0.85, -0.7)])
def test_the_camera_teaches_heading_and_stride(turn):
    predictor = watched(turn, 25)
    assert predictor.stride.scale == pytest.approx(abs(turn), abs=0.06)
    x, y, _ = predictor.predict(35.0).position_m
    assert abs(walk()[1](35) - walk()[1](25)) > 5
    assert abs(complex(x, y) - turn * walk()[1](35)) < 0.7


def test_the_covariance_grows_and_the_prediction_ends():
    predictor = watched(1, 10)
    assert np.all(np.diff([predictor.predict(t).across_sigma_m for t in (11, 14, 19, 24)]) > 0)
    assert predictor.predict(26.0) is None


def test_without_a_heading_the_person_may_be_in_any_direction():
    path, predicted = walk()[1], watched(1j, 3).predict(7.0)
    np.testing.assert_allclose(predicted.position_m, place(1j * path(3)).position_m)
    assert predicted.across_sigma_m > abs(path(7) - path(3)) / 1.5


def test_nothing_is_predicted_for_a_silent_or_released_phone():
    predictor = watched(1, 10, heard_s=13)
    assert predictor.predict(13.0) and not predictor.predict(17.0)
    predictor.release()
    assert not predictor.predict(11.0)


def test_position_lowers_a_prior_but_cannot_break_a_tie():
    factors = plausibility(place(0j, 0.5), [place(0.5j), place(1.3j), place(9j)])
    assert factors[0] == 1 > factors[1] > factors[2] == MIN_PLAUSIBILITY
    lowest_lock = LocalizerSettings.__dataclass_fields__["lock_probability"].metadata["within"][0]
    assert lowest_lock > 1 / (1 + MIN_PLAUSIBILITY)


def test_real_walks_are_predicted_to_a_metre_and_a_half(shared_data):
    table = prediction_table(shared_data, "held-out", np.random.default_rng(0), trials=8)
    medians_m = [float(row.split("|")[4]) for row in table.splitlines() if "Locked" in row]
    assert len(medians_m) == 3 and np.median(medians_m) < 1.5
