"""Do the variances tell the truth? An honest 95% region holds it about 95% of the time."""

from collections.abc import Sequence

import numpy as np

from visinertial_ros.evaluation.odometry.scores import Estimate
from visinertial_ros.odometry.features import FRAME_S, horizontal
from visinertial_ros.odometry.reckoning import OdometryUpdate

_CHI_SQUARED_95 = {1: 3.84, 2: 5.99}  # by degrees of freedom
_ALIGNING_FRAMES = _UNSEEN_FRAMES = round(10 / FRAME_S)

Run = tuple[Estimate, list[OdometryUpdate]]


def distance_coverage_percent(runs: Sequence[Run]) -> float:
    squares = [
        (e.distance_m - e.true_m) ** 2 / updates[-1].distance_variance_m2 for e, updates in runs
    ]
    return 100 * float(np.mean(np.array(squares) < _CHI_SQUARED_95[1]))


def position_coverage_percent(runs: Sequence[Run]) -> float:
    """With the track laid on the truth by its start and the heading of its first ten seconds."""
    inside = []
    for estimate, updates in runs:
        track, truth = horizontal(estimate.track[:, 1:3]), horizontal(estimate.true_path_m)
        start = int(np.argmax(estimate.track[:, 3] > 0))
        turn = _turn_onto(track, truth, slice(start, start + _ALIGNING_FRAMES))
        variances_m2 = [update.position_variance_m2 for update in updates]
        inside.append(abs(track * turn - truth + truth[0]) ** 2 / variances_m2 < _CHI_SQUARED_95[2])
    return 100 * float(np.mean(np.concatenate(inside)))


def ten_second_errors(runs: Sequence[Run]) -> tuple[np.ndarray, float]:
    """Errors of ten seconds' displacement, the heading being known from the ten before.

    Returns them in metres, and the percentage within the 95% region of `displacement_since`.
    """
    errors_m, variances_m2 = [], []
    for estimate, updates in runs:
        track, truth = horizontal(estimate.track[:, 1:3]), horizontal(estimate.true_path_m)
        for start in range(_ALIGNING_FRAMES, len(track) - _UNSEEN_FRAMES, _UNSEEN_FRAMES // 2):
            end = start + _UNSEEN_FRAMES
            turn = _turn_onto(track, truth, slice(start - _ALIGNING_FRAMES, start))
            errors_m.append(abs((track[end] - track[start]) * turn - truth[end] + truth[start]))
            variances_m2.append(updates[end].displacement_since(updates[start])[1])
    inside = np.square(errors_m) / variances_m2 < _CHI_SQUARED_95[2]
    return np.array(errors_m), 100 * float(inside.mean())


def _turn_onto(track: np.ndarray, truth: np.ndarray, frames: slice) -> complex:
    return complex(np.exp(1j * np.angle(np.vdot(np.diff(track[frames]), np.diff(truth[frames])))))
