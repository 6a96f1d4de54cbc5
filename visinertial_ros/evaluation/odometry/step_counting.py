"""The baseline: count steps, size each by Weinberg's rule, and steer by the gyroscope."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import butter, find_peaks, sosfiltfilt

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.odometry.features import horizontal
from visinertial_ros.recordings.datasets import WALK_RATE_HZ, Recording
from visinertial_ros.training.odometry.truth import true_distance_m

_STEP_BAND_HZ = (0.8, 3.0)
_MIN_PEAK_MPS2, _MIN_STEP_S = 0.3, 0.33


def step_lengths(walk: Recording) -> np.ndarray:
    """(N,) the fourth root of each step's bounce at its peak, and zero elsewhere."""
    band = butter(2, _STEP_BAND_HZ, "bandpass", fs=WALK_RATE_HZ, output="sos")
    bounce = sosfiltfilt(band, np.linalg.norm(walk.imu.acc, axis=1))
    peaks, found = find_peaks(
        bounce, _MIN_PEAK_MPS2, distance=_MIN_STEP_S * WALK_RATE_HZ, prominence=0, wlen=WALK_RATE_HZ
    )
    lengths = np.zeros(len(bounce))
    lengths[peaks] = found["prominences"] ** 0.25
    return lengths


def fitted_gain(walks: Sequence[Recording]) -> float:
    """Metres per unit of `step_lengths` that suit the typical one of these walks."""
    return float(np.median([true_distance_m(w)[-1] / max(step_lengths(w).sum(), 1) for w in walks]))


def step_track(walk: Recording, gain: float) -> np.ndarray:
    """(N, 4) rows of t, x, y and distance. The phone is taken to turn as the walker does."""
    lengths_m = gain * step_lengths(walk)
    attitude = AttitudeFilter(WALK_RATE_HZ).update(walk.imu.acc, walk.imu.gyro)
    axes = [horizontal(attitude.apply(axis)) for axis in np.eye(3)]
    most_level = max(axes, key=lambda axis: abs(axis).mean())
    position_m = np.cumsum(lengths_m * np.exp(1j * np.angle(most_level)))
    return np.column_stack([walk.imu.t, position_m.real, position_m.imag, np.cumsum(lengths_m)])
