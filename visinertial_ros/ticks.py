"""The time grid on which camera and phone meet: tick k spans [k, k + 1] / TICK_RATE_HZ."""

import math

import numpy as np
from scipy.signal import lfilter

TICK_RATE_HZ = 20.0  # a clock offset is then within 25 ms, a twentieth of a step, of a tick
HISTORY_TICKS = 60  # features look no further back: four times their longest memory
GAIT_MEMORY_S = 0.35  # taking out the mean over this leaves the steps, in both senses alike


def fading_mean(signal: np.ndarray, memory_s: float) -> np.ndarray:
    """Exponential moving average along axis 0, starting from zero."""
    keep = math.exp(-1 / (memory_s * TICK_RATE_HZ))
    return lfilter([1 - keep], [1, -keep], signal, axis=0)


def rhythm(signal: np.ndarray, noise: float) -> list[np.ndarray]:
    """A zero-mean signal's shape and size, apart: phone and torso bob by different amounts."""
    size = np.sqrt(fading_mean(signal**2, 0.7) + noise**2)
    return [signal / size, np.log(size / noise) / 2]


def phasor(signal: np.ndarray) -> list[np.ndarray]:
    """x and y of a vector that turns once per step: at that rate, the change is the quadrature."""
    return [signal / 2, np.diff(signal, axis=0, prepend=0)]
