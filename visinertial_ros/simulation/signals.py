"""Filters and random signals on the simulator's time grid. Time is axis 0."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import butter, sosfilt

RATE_HZ = 50.0

Rng = np.random.Generator


def times(count: int) -> np.ndarray:
    return np.arange(count) / RATE_HZ


def blur(signal: np.ndarray, sigma_s: float) -> np.ndarray:
    return gaussian_filter1d(signal, sigma_s * RATE_HZ, axis=0, mode="nearest")


def stride_mean(signal: np.ndarray) -> np.ndarray:
    """What is left when the swing of each stride, about a second long, is averaged out."""
    return blur(uniform_filter1d(signal, round(1.1 * RATE_HZ), axis=0, mode="nearest"), 0.15)


def band(signal: np.ndarray, low_hz: float, high_hz: float) -> np.ndarray:
    """Band-pass without delay. The first and last second are distorted."""
    sections = _band_sections(round(low_hz, 1), round(high_hz, 1))
    forward = sosfilt(sections, signal - signal[0], axis=0)
    return sosfilt(sections, forward[::-1], axis=0)[::-1]


@cache
def _band_sections(low_hz: float, high_hz: float) -> np.ndarray:
    return butter(2, [low_hz, high_hz], "band", fs=RATE_HZ, output="sos")


def wander(rng: Rng, shape: int | tuple[int, ...], sigma_s: float) -> np.ndarray:
    """Noise of unit variance that changes over about `sigma_s`."""
    white = rng.standard_normal(shape)
    sigma = sigma_s * RATE_HZ
    return gaussian_filter1d(white, sigma, axis=0, mode="wrap") * np.sqrt(3.545 * sigma)


def episodes(
    rng: Rng, count: int, on_s: tuple[float, float], off_s: tuple[float, float]
) -> np.ndarray:
    """1 and 0 in turns, each for a time drawn from its range."""
    pairs = 3 + int(count / RATE_HZ / (on_s[0] + off_s[0]))
    ends = np.cumsum(np.column_stack([rng.uniform(*on_s, pairs), rng.uniform(*off_s, pairs)]))
    return 1.0 - np.searchsorted(ends, times(count) + rng.uniform(0, ends[1])) % 2


def derivative(signal: np.ndarray) -> np.ndarray:
    return np.gradient(signal, axis=0) * RATE_HZ


def integral(signal: np.ndarray) -> np.ndarray:
    return (np.cumsum(signal, axis=0) - signal / 2) / RATE_HZ


def sampled(signal: np.ndarray, t: np.ndarray, rate_hz: float = RATE_HZ) -> np.ndarray:
    """The signal at times `t`, interpolated linearly and held at the ends."""
    position = np.clip(np.asarray(t) * rate_hz, 0, len(signal) - 1)
    left = np.minimum(position.astype(int), len(signal) - 2)
    share = (position - left).reshape(position.shape + (1,) * (signal.ndim - 1))
    return signal[left] * (1 - share) + signal[left + 1] * share


def turned(points: np.ndarray, angle_rad: np.ndarray | float) -> np.ndarray:
    """(T, ..., 3) points rotated about z, by one angle or by one per time."""
    angle = np.reshape(angle_rad, (-1,) + (1,) * (points.ndim - 2))
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([cos * x - sin * y, sin * x + cos * y, z], axis=-1)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
