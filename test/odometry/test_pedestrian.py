import numpy as np
import pytest
import walkers
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.odometry.calibration import StrideCalibration
from visinertial_ros.odometry.level_stream import Faults
from visinertial_ros.odometry.pedestrian import PedestrianOdometry

WALK = walkers.walking(20)


def replayed(samples, calibration=None):
    odometry = PedestrianOdometry(calibration)
    return list(odometry.replay(samples)), odometry


def distance_m(samples):
    return replayed(samples)[0][-1].distance_m


WALK_M = distance_m(WALK)


def test_a_straight_walk_goes_about_the_right_way_and_length():
    x, y = replayed(WALK)[0][-1].position_m
    assert pytest.approx(24, rel=0.25) == WALK_M  # the made-up gait has no true stride
    assert x > 0.9 * WALK_M
    assert abs(y) < 0.2 * WALK_M


def test_a_circle_closes():
    updates, _ = replayed(walkers.walking(20, turn_radps=2 * np.pi / 20))
    assert np.linalg.norm(updates[-1].position_m) < 0.1 * updates[-1].distance_m
    assert updates[len(updates) // 2].position_m[1] > 0.25 * updates[-1].distance_m  # to the left


def test_the_track_follows_the_walker_not_the_phone():
    sideways = Rotation.from_euler("z", 90, degrees=True).inv()
    turned = ImuSamples(WALK.t, sideways.apply(WALK.acc), sideways.apply(WALK.gyro))
    x, y = replayed(WALK)[0][-1].position_m
    assert replayed(turned)[0][-1].position_m == pytest.approx([y, -x], abs=0.01)


@given(st.integers(0, 2**32))
def test_distance_does_not_depend_on_how_the_phone_is_held(seed):
    grip = Rotation.from_quat(np.random.default_rng(seed).normal(size=4))
    held = ImuSamples(WALK.t, grip.apply(WALK.acc), grip.apply(WALK.gyro))
    assert distance_m(held) == pytest.approx(WALK_M, rel=0.01)


@given(st.lists(st.integers(0, len(WALK)), max_size=15))
def test_batching_changes_nothing(cuts):
    odometry = PedestrianOdometry()
    batches = np.split(WALK.rows, sorted(cuts))
    updates = [u for rows in batches for u in odometry.push(ImuSamples.from_rows(rows))]
    updates += odometry.flush()
    assert np.diff([update.t for update in updates]) == pytest.approx(0.1)
    assert (updates[0].t, updates[-1].t) == pytest.approx((0.1, 19.9))
    assert updates[-1].distance_m == pytest.approx(WALK_M, abs=1e-3)


def test_updates_start_early_and_keep_up():
    odometry = PedestrianOdometry()
    odometry.push(WALK[:52])
    for end in range(57, 400, 5):
        odometry.push(WALK[end - 5 : end])
        assert WALK.t[end - 1] - odometry.latest.t < 0.8


@pytest.mark.parametrize("rate_hz", [20, 100, 400])
def test_the_sample_rate_hardly_matters(rate_hz):
    assert distance_m(walkers.walking(20, rate_hz)) == pytest.approx(WALK_M, rel=0.04)


def test_standing_adds_exactly_nothing():
    last = replayed(walkers.standing(60))[0][-1]
    assert (last.distance_m, *last.position_m) == (0, 0, 0)


def test_turning_the_phone_over_is_not_walking():
    assert distance_m(walkers.moved_by([0.1, 0, 0.3], turn_rad=[2.5, 0, 1])) == 0


def test_spinning_on_the_spot_or_rattling_is_not_walking():
    turning = Rotation.from_rotvec(np.outer(np.arange(1500) / 50, [0, 0, 1]))
    assert distance_m(walkers.measured(np.zeros((1500, 3)), turning, 50)) < 0.3
    still = walkers.standing(30)
    rattle = np.random.default_rng(0).normal(0, 0.3, still.acc.shape)
    assert distance_m(ImuSamples(still.t, still.acc + rattle, still.gyro)) < 0.3


def with_value(value):
    rows = WALK.rows
    rows[400:600, 2] = value
    return ImuSamples.from_rows(rows)


@pytest.mark.parametrize(
    ("broken", "faults", "kept"),
    [
        (walkers.joined(WALK[:400], WALK[600:]), Faults(gaps=1), 0.8),
        (with_value(np.nan), Faults(invalid_samples=200, gaps=1), 0.8),
        (with_value(1e300), Faults(invalid_samples=200, gaps=1), 0.8),
        (walkers.joined(WALK[:500], WALK[500:].shifted(3600)), Faults(gaps=1), 1),
        (walkers.joined(WALK[:500], WALK[500:].shifted(-3600)), Faults(clock_jumps=1), 1),
    ],
)
def test_a_break_is_reported_adds_no_distance_and_widens_the_variance(broken, faults, kept):
    updates, odometry = replayed(broken)
    whole = replayed(WALK)[0][-1]
    assert odometry.faults == faults
    assert kept - 0.08 < updates[-1].distance_m / WALK_M < kept + 0.02
    assert updates[-1].position_variance_m2 > whole.position_variance_m2
    assert updates[-1].position_m[0] > 0.9 * updates[-1].distance_m  # the heading carried on


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (WALK.rows[::10], "5 Hz"),
        (WALK.rows * [1000, 1, 1, 1, 1, 1, 1], "0.05 Hz"),
        (WALK.rows * [1, 1, 1, 1, 57.3, 57.3, 57.3], "deg/s"),
        (WALK.rows - [0, 0, 0, 9.81, 0, 0, 0], "no gravity"),
    ],
)
def test_unusable_samples_are_refused_with_the_cause(rows, text):
    updates, odometry = replayed(ImuSamples.from_rows(rows))
    assert not updates
    assert text in odometry.problem


def test_the_stream_recovers_when_the_source_is_mended():
    updates, odometry = replayed(walkers.joined(WALK[::10].shifted(-20), WALK))
    assert odometry.problem is None
    assert odometry.faults.refused_samples > 0
    assert updates[-1].distance_m == pytest.approx(WALK_M, rel=0.3)


def test_without_a_gyroscope_there_is_distance_and_an_honestly_unknown_position():
    last = replayed(ImuSamples(WALK.t, WALK.acc, 0 * WALK.gyro))[0][-1]
    assert last.distance_m == pytest.approx(WALK_M, rel=0.25)
    assert not last.has_gyroscope
    assert not last.position_m.any()
    assert last.position_variance_m2 == pytest.approx(last.distance_m**2 / 2, rel=0.05)


def test_variances_grow_and_a_calibration_narrows_them():
    there_and_back = walkers.walking(20, turn_radps=2 * np.pi / 20)
    stranger = replayed(there_and_back)[0]
    known = replayed(there_and_back, StrideCalibration(1.1, 0.02))[0]
    assert (np.diff([update.position_variance_m2 for update in stranger]) > 0).all()
    assert known[-1].distance_variance_m2 < stranger[-1].distance_variance_m2
    assert known[-1].distance_m == pytest.approx(1.1 * stranger[-1].distance_m)
    assert known[-1].uncalibrated_distance_m == pytest.approx(stranger[-1].distance_m)


def test_displacement_since_leaves_earlier_errors_out():
    updates = replayed(WALK)[0]
    moved_m, variance_m2 = updates[-1].displacement_since(updates[-21])
    assert np.linalg.norm(moved_m) == pytest.approx(WALK_M / 10, rel=0.1)
    assert 0 < variance_m2 < updates[-1].position_variance_m2 / 5
