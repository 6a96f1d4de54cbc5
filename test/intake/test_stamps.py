import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.intake.stamps import FrameClock, SampleClock

TRUE_S = 500 + np.arange(1, 501) / 50


def timed(stamps_s, arrivals_s):
    """The times given to the samples, and their true ones, which travel in `ax`."""
    clock, rows = SampleClock(), np.zeros((len(TRUE_S), 7))
    rows[:, 0], rows[:, 1] = stamps_s, TRUE_S
    given = [
        clock.timed(ImuSamples.from_rows(r[None]), a) for r, a in zip(rows, arrivals_s, strict=True)
    ]
    return np.vstack([samples.rows for samples in given])[:, :2].T


@given(st.floats(0, 2e9), st.floats(0.01, 100))
def test_sound_stamps_are_kept_at_any_epoch_and_pace(epoch_s, pace):
    given_s, true_s = timed(TRUE_S + epoch_s, TRUE_S / pace)
    np.testing.assert_array_equal(given_s, true_s + epoch_s)


@pytest.mark.parametrize("batch", [1, 5, 50])
@pytest.mark.parametrize("stamps", ["zero", "of the batch"])
def test_unstamped_batches_are_spread_over_the_wait_for_them(batch, stamps):
    sent_s = np.repeat(TRUE_S[batch - 1 :: batch], batch)
    given_s, true_s = timed(
        0 if stamps == "zero" else sent_s, sent_s + np.arange(500) % batch * 1e-4
    )
    later = true_s > 502.5
    assert later.sum() >= 300
    np.testing.assert_allclose(given_s[later], true_s[later], atol=0.01)


def test_a_repeated_frame_is_no_stuck_clock_but_many_are():
    clock = FrameClock()
    stamps_s = [1, 1, 2, 0, 0, 0, 0, 0, 3]
    times_s = [clock.time_of(stamp_s, 100.0 + i) for i, stamp_s in enumerate(stamps_s)]
    assert times_s == [1, 1, 2, 0, 0, 0, 106, 107, 3]


def test_no_zero_stamp_is_passed_on_before_the_clock_is_found_stuck():
    given_s, _ = timed(0, TRUE_S)
    assert 500 < given_s.min() < 501
