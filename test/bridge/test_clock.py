import numpy as np
import pytest
from fake_phones import times
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.bridge.clock import PhoneClock

ROBOT_S = 5000.0
LEAST_DELAY_S = 0.005


def stream(seconds, batch_s, phone_time, delays_s=None, robot_time=lambda t: ROBOT_S + t):
    """True times, and the stamps that they get, for batches delivered as they arrive."""
    batches = np.array_split(times(0, seconds), round(seconds / batch_s))
    if delays_s is None:
        delays_s = LEAST_DELAY_S + np.random.default_rng(0).exponential(0.03, len(batches))
    arrivals = np.array([batch[-1] for batch in batches]) + delays_s
    clock, stamps = PhoneClock(), {}
    for k in np.argsort(arrivals, kind="stable"):
        stamps[k] = clock.stamp(phone_time(batches[k]), robot_time(arrivals[k]))
    return np.concatenate(batches), np.concatenate([stamps[k] for k in sorted(stamps)])


@pytest.mark.parametrize("batch_s", [0.1, 1.0])
@pytest.mark.parametrize("drift", [-100e-6, 100e-6])
def test_stamps_keep_the_phones_spacing_and_stay_near_the_truth(batch_s, drift):
    t, stamps = stream(600, batch_s, lambda t: 1.7e9 + t * (1 + drift))
    error_s = (stamps - ROBOT_S - t)[t > 10]
    assert np.isfinite(error_s).mean() > 0.999
    assert np.nanmin(error_s) > 0
    assert np.nanmax(error_s) < 0.025
    assert np.nanpercentile(np.abs(np.diff(error_s)), 99) < 0.001


def test_a_batch_that_was_overtaken_is_put_in_its_place():
    delays_s = np.full(10, 0.01)
    delays_s[4] = 1.5
    t, stamps = stream(10, 1.0, lambda t: t, delays_s)
    np.testing.assert_allclose(stamps, ROBOT_S + t + 0.01, atol=0.002)


def test_a_stall_of_the_network_does_not_move_the_clock():
    sent_s = np.arange(1, 201) / 10
    delays_s = np.where((sent_s > 5) & (sent_s < 11), 11 - sent_s, 0) + 0.01
    t, stamps = stream(20, 0.1, lambda t: t, delays_s)
    assert np.nanmax(np.abs(stamps - ROBOT_S - t)) < 0.02
    assert np.isfinite(stamps[t > 9]).all()


@pytest.mark.parametrize(
    ("jump_s", "recovered_s"), [(3600, 0.3), (0.7, 0.3), (-3600, 1.5), (-5, 1.5), (-0.7, 10.5)]
)
def test_a_jump_of_the_phones_clock_is_followed(jump_s, recovered_s):
    t, stamps = stream(30, 0.1, lambda t: t + jump_s * (t > 10.03))
    assert np.abs(stamps - ROBOT_S - t)[t > 10 + recovered_s].max() < 0.06
    assert (np.diff(stamps[np.isfinite(stamps)]) > 0).all()


@pytest.mark.parametrize("jump_s", [-100, 1e9])
def test_a_jump_of_the_robots_clock_is_followed(jump_s):
    def robot_time(t):
        return ROBOT_S + t + jump_s * (t > 10)

    t, stamps = stream(20, 0.1, lambda t: t, robot_time=robot_time)
    assert np.abs(stamps - robot_time(t))[t > 11.5].max() < 0.06


def test_samples_that_are_sent_again_are_dropped():
    clock = PhoneClock()
    clock.stamp(times(0, 1), 101.0)
    assert np.isfinite(clock.stamp(times(0, 2), 103.0)).tolist() == [False] * 50 + [True] * 50


def test_a_stale_first_row_is_dropped():
    stamps = PhoneClock().stamp(np.array([-328883.0, 0.0, 0.1]), 100.0)
    np.testing.assert_allclose(stamps, [np.nan, 99.9, 100.0])


@given(st.lists(st.tuples(st.floats(-20, 20), st.floats(0, 5)), min_size=1, max_size=40))
def test_no_stamp_is_in_the_future_or_given_twice(steps):
    clock, given_out = PhoneClock(), []
    for phone_s, arrival_s in np.cumsum(steps, axis=0):
        stamps = clock.stamp(phone_s + times(0, 0.2), arrival_s)
        given_out += list(stamps[np.isfinite(stamps)])
        assert max(given_out) <= arrival_s
    assert len(set(given_out)) == len(given_out)
