"""What really happened in a recorded walk."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from visinertial_ros.recordings.datasets import WALK_RATE_HZ, Recording

_SMOOTHING_SAMPLES = round(WALK_RATE_HZ)  # a stride: the phone's sway is not distance walked


def tracked_position_m(walk: Recording) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) positions with straight lines where tracking was lost, and (N,) where it was not."""
    position = walk.arrays["pos"]
    tracked = np.isfinite(position).all(axis=1)
    rows = np.arange(len(position))
    bridged = [np.interp(rows, rows[tracked], axis[tracked]) for axis in position.T]
    return np.column_stack(bridged), tracked


def true_path_m(walk: Recording) -> np.ndarray:
    """(N, 2) horizontal positions after a centred moving average of one second."""
    position = tracked_position_m(walk)[0][:, :2]
    return uniform_filter1d(position, _SMOOTHING_SAMPLES, axis=0, mode="nearest")


def true_distance_m(walk: Recording) -> np.ndarray:
    """(N,) length of the true path up to each sample."""
    steps = np.linalg.norm(np.diff(true_path_m(walk), axis=0), axis=1)
    return np.concatenate([[0.0], np.cumsum(steps)])


def is_resting(walk: Recording) -> bool:
    """True for the recordings of people standing or sitting."""
    return walk.path.stem.endswith(("-sit", "-stand"))
