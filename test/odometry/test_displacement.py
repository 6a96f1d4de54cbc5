import numpy as np
import pytest
import walkers
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.odometry.displacement import LiveDisplacement, displacement_track
from visinertial_ros.odometry.level_stream import LevelStream
from visinertial_ros.odometry.settings import METHODS
from visinertial_ros.odometry.zero_velocity import longest_move_s


def track(samples, method="zupt"):
    return displacement_track(LevelStream(needs_gravity=False).stretches(samples), method)


def triples(limit):
    return st.tuples(*[st.floats(-limit, limit)] * 3)


@pytest.mark.parametrize("method", ["zupt", "time", "frequency"])
def test_an_oscillation_under_gravity_is_recovered(method):
    def position_m(t):
        return np.outer(np.sin(2 * np.pi * t), [0.1, 0, -0.05])

    t = np.arange(0, 10, 0.01)
    acc = walkers.UP - (2 * np.pi) ** 2 * position_m(t)
    rows = track(ImuSamples(t, acc, 0 * acc), method)
    assert (rows[:, 1:] - position_m(rows[:, 0])).std(axis=0).max() < 0.015


@given(triples(0.8), triples(1.0), st.floats(0.8, 2.5))
def test_a_move_between_rests_is_measured_while_the_phone_turns(offset_m, turn_rad, seconds):
    move = walkers.moved_by(offset_m, seconds, turn_rad)
    biased = ImuSamples(move.t, move.acc, move.gyro + np.array([0.01, -0.005, 0.008]))
    assert track(biased)[-1, 1:] == pytest.approx(offset_m, abs=0.04)


def test_a_slow_slide_is_not_taken_for_rest():
    assert track(walkers.moved_by([0.5, 0, 0], 4))[-1, 1] == pytest.approx(0.5, abs=0.05)


def test_rest_gives_exactly_nothing():
    assert not track(walkers.standing(30))[:, 1:].any()


def test_acceleration_without_gravity_is_measured_in_the_phones_first_axes():
    move = walkers.moved_by([0.3, -0.2, 0.1])
    linear = ImuSamples(move.t, move.acc - walkers.UP, 0 * move.gyro)
    assert track(linear)[-1, 1:] == pytest.approx([0.3, -0.2, 0.1], abs=0.02)


def test_tilting_without_a_gyroscope_is_refused():
    move = walkers.moved_by([0.3, 0, 0], turn_rad=[0.6, 0, 0])
    with pytest.raises(InputError, match="gyroscope"):
        track(ImuSamples(move.t, move.acc, 0 * move.gyro))


def test_a_gap_adds_nothing():
    move = walkers.moved_by([0.3, 0, 0])
    twice = walkers.joined(move, move.shifted(100))
    assert track(twice)[-1, 1:] == pytest.approx([0.6, 0, 0], abs=0.03)


def test_the_longest_move_is_timed():
    assert longest_move_s(track(walkers.moved_by([0.5, 0, 0], 2))[:, 1:]) == pytest.approx(
        2.5, abs=0.5
    )
    assert longest_move_s(track(walkers.walking(10))[:, 1:]) == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_starts_from_zero_and_takes_a_stretch_of_any_length(method):
    walk = walkers.walking(5)
    rows = track(walkers.joined(walk, walk[:4].shifted(10), walk[:13].shifted(20)), method)
    assert not rows[0, 1:].any()
    assert np.isfinite(rows).all()


def test_live_displacement_adds_moves_up_beyond_its_window():
    move = walkers.moved_by([0.3, 0, 0.1], turn_rad=[0, 0, 0])
    moves = walkers.joined(*(move.shifted(i * (move.t[-1] + 0.01)) for i in range(6)))
    live = LiveDisplacement("zupt")
    assert live.latest() is None
    for start in range(0, len(moves), 37):
        live.push(moves[start : start + 37])
    t, displacement_m = live.latest()
    assert t == pytest.approx(moves.t[-1], abs=0.1)
    assert displacement_m == pytest.approx([1.8, 0, 0.6], abs=0.06)
