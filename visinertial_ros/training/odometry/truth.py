"""What really happened in a recorded walk."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from visinertial_ros.odometry.features import horizontal, yaw_rad
from visinertial_ros.recordings.datasets import WALK_RATE_HZ, Recording

_SECOND = round(WALK_RATE_HZ)
_MIN_COHERENCE = 0.55  # 0.75 where the tracker rode with the phone, 0.25 where it did not


def tracked_position_m(walk: Recording) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) positions with straight lines where tracking was lost, and (N,) where it was not."""
    position = walk.arrays["pos"]
    tracked = np.isfinite(position).all(axis=1)
    rows = np.arange(len(position))
    bridged = [np.interp(rows, rows[tracked], axis[tracked]) for axis in position.T]
    return np.column_stack(bridged), tracked


def true_path_m(walk: Recording) -> np.ndarray:
    """(N, 2) horizontal positions after a centred moving average of 1 s: sway is not distance."""
    position = tracked_position_m(walk)[0][:, :2]
    return uniform_filter1d(position, _SECOND, axis=0, mode="nearest")


def true_distance_m(walk: Recording) -> np.ndarray:
    """(N,) length of the true path up to each sample."""
    steps = np.linalg.norm(np.diff(true_path_m(walk), axis=0), axis=1)
    return np.concatenate([[0.0], np.cumsum(steps)])


def is_resting(walk: Recording) -> bool:
    """True for the recordings of people standing or sitting."""
    return walk.path.stem.endswith(("-sit", "-stand"))


def heading_offset_rad(walk: Recording, attitude: Rotation) -> np.ndarray:
    """How far the tracker's axes are turned from the level ones, which drift with the gyroscope."""
    # In OxIOD's large-scale walks, the tracked attitude is 20-60° off the tracked path.
    if "quat" not in walk.arrays or walk.path.stem.startswith("large-scale"):
        return _heading_offset_from_sway_rad(walk, attitude)
    tracked = np.isfinite(walk.arrays["quat"]).all(axis=1)
    between = Rotation.from_quat(walk.arrays["quat"][tracked]) * attitude[tracked].inv()
    turns = np.zeros(len(tracked), complex)
    turns[tracked] = np.exp(1j * yaw_rad(between.as_matrix()))
    return np.angle(uniform_filter1d(turns, 10 * _SECOND))


def _heading_offset_from_sway_rad(walk: Recording, attitude: Rotation) -> np.ndarray:
    """The turn that lays measured acceleration on the tracked one; NaN if they are unalike."""
    tracked = np.gradient(np.gradient(horizontal(tracked_position_m(walk)[0])))
    tracked, measured = (
        gaussian_filter1d(sway, 3) - gaussian_filter1d(sway, _SECOND)
        for sway in (tracked, horizontal(attitude.apply(walk.imu.acc)))
    )
    turns = uniform_filter1d(tracked * measured.conj(), 30 * _SECOND)
    alike = abs(turns).mean() > _MIN_COHERENCE * tracked.std() * measured.std()
    return np.where(alike, np.angle(turns), np.nan)
