import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.inertial.resampling import Resampler
from visinertial_ros.inertial.samples import ImuSamples

RATE_HZ = 50


def sine(t):
    wave = np.sin(2 * np.pi * 2 * t)[:, None] * np.ones(3)
    return ImuSamples(t, wave, -wave)


def resample(batches):
    resampler = Resampler(RATE_HZ)
    blocks = [block for batch in batches for block in resampler.push(batch)]
    return resampler, blocks + resampler.flush()


def joined(blocks):
    ticks = np.concatenate([b.first_tick + np.arange(len(b.acc)) for b in blocks])
    return ticks, np.vstack([b.acc for b in blocks])


@given(st.integers(25, 400), st.integers(1, 300), st.sampled_from([0.0, -7.3, 1.8e9]))
def test_any_rate_batching_and_epoch_give_the_same_signal(rate_hz, batch, epoch_s):
    jitter = np.random.default_rng(rate_hz).uniform(-0.3, 0.3, 3 * rate_hz)
    samples = sine((np.arange(3 * rate_hz) + jitter) / rate_hz).shifted(epoch_s)
    _, blocks = resample(samples[i : i + batch] for i in range(0, len(samples), batch))
    ticks, acc = joined(blocks)
    assert (np.diff(ticks) == 1).all() and len(ticks) > 2.8 * RATE_HZ
    np.testing.assert_allclose(acc, sine((ticks + 0.5) / RATE_HZ - epoch_s).acc, atol=0.08)


def test_a_batch_that_arrives_late_leaves_no_gap():
    samples = sine(np.arange(400) / 100)
    resampler, blocks = resample(samples[i : i + 100] for i in (0, 200, 100, 300))
    np.testing.assert_allclose(joined(blocks)[1], joined(resample([samples])[1])[1], atol=1e-9)
    assert resampler.gaps == 0


def test_a_gap_is_not_filled_in():
    resampler, blocks = resample([sine(np.r_[0:1:0.01, 2:6:0.01])])
    ticks, _ = joined(blocks)
    assert not ((ticks >= RATE_HZ) & (ticks < 2 * RATE_HZ)).any()
    assert resampler.gaps == 1 and sum(block.restarted for block in blocks) == 2


def test_a_clock_that_goes_back_restarts_the_stream():
    resampler, blocks = resample([sine(np.r_[100:101:0.01, 0:1:0.01])])
    assert resampler.clock_jumps == 1
    assert [b.first_tick for b in blocks if b.restarted] == [100 * RATE_HZ, 0]


def test_nan_and_repeated_samples_are_left_out():
    samples = sine(np.repeat(np.arange(100) / 100, 2))
    samples.acc[40] = np.nan
    resampler, blocks = resample([samples])
    assert resampler.invalid_samples == 1 and np.isfinite(joined(blocks)[1]).all()
