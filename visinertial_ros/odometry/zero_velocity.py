"""Displacement by strapdown integration, with the drift found from the moments of rest.

In axes that the gyroscope holds still, integrated acceleration is the phone's velocity plus a
smooth drift, whose slope is gravity. The drift is fitted as the smoothest curve that leaves no
velocity at rest, and little in the long run. Unlike an attitude filter, this takes none of a
short move's acceleration for tilt.
"""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d
from scipy.spatial.transform import Rotation

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.inertial.checks import has_gravity
from visinertial_ros.odometry.features import RATE_HZ

_SMOOTHING, _REST, _GRAVITY = (round(s * RATE_HZ) + 1 for s in (0.2, 0.6, 6.0))  # samples
# Fitted on the training recordings of a hand-moved IMU.
_REST_MPS2, _REST_RADPS = 0.06, 0.06
_RESTING_SIGMA_MPS, _MOVING_SIGMA_MPS = 0.003, 3.0  # per sample, and moving ones are alike
_GRAVITY_WALK_MPS2 = 0.06  # per √s and rad/s: turning shows up the sensors' scale errors
_IDLE_TURN_RADPS = 0.5
_HALF_BELIEVED_MOVE_S = 12.0
LONGEST_KNOWN_MOVE_S = 5.0  # over longer, steady travel cannot be told from drift


def integrate_between_rests(acc: np.ndarray, gyro: np.ndarray, start: Rotation) -> np.ndarray:
    """(N, 3) level displacement from uniform samples and roughly the attitude at the first."""
    gyro = gyro - _gyroscope_bias(gyro)
    held_acc = (start * _turned_since_start(gyro)).apply(acc)
    turn_radps = np.linalg.norm(uniform_filter1d(gyro, _SMOOTHING, axis=0), axis=1)
    resting = _is_resting(held_acc, turn_radps)
    mean_acc = held_acc.mean(axis=0)  # taken out first, to keep the sums small
    integral_mps = np.cumsum(held_acc - mean_acc, axis=0) / RATE_HZ
    drift_mps = _fit_drift(integral_mps, resting, turn_radps)
    velocity_mps = np.where(resting[:, None], 0.0, integral_mps - drift_mps)
    if has_gravity(acc):
        gravity = np.gradient(drift_mps, axis=0) * RATE_HZ + mean_acc
        velocity_mps = _tipping_upright(gravity).apply(velocity_mps)
    _discount_long_moves(velocity_mps, resting)
    return np.cumsum(velocity_mps, axis=0) / RATE_HZ


def longest_move_s(displacement_m: np.ndarray) -> float:
    """The longest time that an (N, 3) result of `integrate_between_rests` goes without a rest."""
    rests = np.flatnonzero(~np.diff(displacement_m, axis=0).any(axis=1))
    return float(np.diff([0, *rests, len(displacement_m) - 1]).max() / RATE_HZ)


def _gyroscope_bias(gyro: np.ndarray) -> np.ndarray:
    quiet = maximum_filter1d(np.linalg.norm(gyro, axis=1), 2 * _REST) < _REST_RADPS
    return np.median(gyro[quiet], axis=0) if quiet.any() else np.zeros(3)


def _turned_since_start(gyro: np.ndarray) -> Rotation:
    """By the middle of each sample. Given no acceleration, the filter only integrates."""
    by_end = AttitudeFilter(RATE_HZ).update(np.zeros_like(gyro), gyro)
    return by_end * Rotation.from_rotvec(-gyro / RATE_HZ / 2)


def _is_resting(held_acc: np.ndarray, turn_radps: np.ndarray) -> np.ndarray:
    """No turning, and nothing but gravity: a move speeds up and slows down about the median."""
    smooth = uniform_filter1d(held_acc, _SMOOTHING, axis=0)
    gravity = np.column_stack([median_filter(axis, _GRAVITY, mode="nearest") for axis in smooth.T])
    unrest = np.maximum(
        np.linalg.norm(smooth - gravity, axis=1) / _REST_MPS2, turn_radps / _REST_RADPS
    )
    return maximum_filter1d(unrest, _REST) < 1


def _fit_drift(integral_mps: np.ndarray, resting: np.ndarray, turn_radps: np.ndarray) -> np.ndarray:
    """Weighted least squares with a penalty on second differences: a Kalman smoother's answer."""
    trust = np.where(resting, _RESTING_SIGMA_MPS, _MOVING_SIGMA_MPS) ** -2
    walk = _GRAVITY_WALK_MPS2 * (_IDLE_TURN_RADPS + uniform_filter1d(turn_radps, _REST))
    stiffness = RATE_HZ**3 / walk[1:-1] ** 2
    bands = [
        trust + np.convolve(stiffness, [1, 4, 1]),
        np.convolve(stiffness, [-2, -2, 0]),
        np.convolve(stiffness, [1, 0, 0]),
    ]
    return solveh_banded(bands, trust[:, None] * integral_mps, lower=True)


def _discount_long_moves(velocity_mps: np.ndarray, resting: np.ndarray) -> None:
    """The net travel of a long move is mostly drift, so shrink it, in place, towards none."""
    rests = np.flatnonzero(resting)
    for index in np.flatnonzero(np.diff(rests) > 1):
        move = velocity_mps[rests[index] + 1 : rests[index + 1]]
        believed = 1 / (1 + (len(move) / RATE_HZ / _HALF_BELIEVED_MOVE_S) ** 4)
        move -= (1 - believed) * move.mean(axis=0)


def _tipping_upright(up: np.ndarray) -> Rotation:
    """The shortest rotations that take (N, 3) vectors to +z."""
    x, y, z = up.T
    return Rotation.from_quat(
        np.column_stack([y, -x, 0 * z, z + np.linalg.norm(up, axis=1) + 1e-9])
    )
