"""Errors of estimated tracks: (N, 4 or more) rows of t, x, y and distance."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from evo.core.metrics import APE, PoseRelation, StatisticsType
from evo.core.trajectory import PosePath3D

from visinertial_ros.recordings.datasets import Recording
from visinertial_ros.training.odometry.truth import true_distance_m, true_path_m

WINDOW_S = 10.0


@dataclass(frozen=True)
class Estimate:
    walk: Recording
    track: np.ndarray

    @property
    def distance_m(self) -> float:
        return float(self.track[-1, 3])

    @property
    def true_m(self) -> float:
        if "waypoints" in self.walk.arrays:
            legs = np.diff(self.walk.arrays["waypoints"][:, 1:], axis=0)
            return float(np.linalg.norm(legs, axis=1).sum())
        return float(true_distance_m(self.walk)[-1])

    @property
    def true_path_m(self) -> np.ndarray:
        """(N, 2) at the times of the track."""
        path = true_path_m(self.walk)
        return np.column_stack(
            [np.interp(self.track[:, 0], self.walk.imu.t, axis) for axis in path.T]
        )


def window_rmse_m(estimates: Sequence[Estimate]) -> float:
    """Of the distance in ten-second windows that lie end to end."""
    errors_m = []
    for each in estimates:
        edges = np.arange(0, each.walk.imu.t[-1], WINDOW_S)
        estimated = np.interp(edges, each.track[:, 0], each.track[:, 3])
        errors_m.append(
            np.diff(estimated - np.interp(edges, each.walk.imu.t, true_distance_m(each.walk)))
        )
    return float(np.sqrt(np.mean(np.concatenate(errors_m) ** 2)))


def total_error_percent(estimates: Sequence[Estimate]) -> float:
    return 100 * (sum(e.distance_m for e in estimates) / sum(e.true_m for e in estimates) - 1)


def walk_error_percent(estimates: Sequence[Estimate]) -> float:
    return 100 * float(np.mean([abs(each.distance_m / each.true_m - 1) for each in estimates]))


def calibrated_error_percent(estimates: Sequence[Estimate], *alike: str) -> float:
    """Each walk in turn calibrates the others that agree with it in the index columns `alike`."""
    groups = defaultdict(list)
    for each in estimates:
        groups[tuple(each.walk.row[column] for column in alike)].append(
            each.distance_m / each.true_m
        )
    errors = [abs(b / a - 1) for ratios in groups.values() for a, b in permutations(ratios, 2)]
    return 100 * float(np.mean(errors))


def metres_a_minute(estimates: Sequence[Estimate]) -> float:
    return 60 * sum(e.distance_m for e in estimates) / sum(e.walk.imu.t[-1] for e in estimates)


def trajectory_error_m(estimates: Sequence[Estimate]) -> float:
    """The mean over walks of evo's APE RMSE after a rigid alignment, which leaves scale alone."""
    errors_m = []
    for each in estimates:
        truth, track = _path(each.true_path_m), _path(each.track[:, 1:3])
        track.align(truth)
        error = APE(PoseRelation.translation_part)
        error.process_data((truth, track))
        errors_m.append(error.get_statistic(StatisticsType.rmse))
    return float(np.mean(errors_m))


def _path(xy_m: np.ndarray) -> PosePath3D:
    return PosePath3D(np.pad(xy_m, ((0, 0), (0, 1))), np.tile([1.0, 0, 0, 0], (len(xy_m), 1)))
