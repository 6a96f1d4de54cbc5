"""What `visinertial odometry` and `displacement` measure, as values instead of files."""

from os import PathLike
from pathlib import Path

import numpy as np

from visinertial_ros.odometry.displacement import displacement_track
from visinertial_ros.odometry.level_stream import LevelStream
from visinertial_ros.odometry.pedestrian import PedestrianOdometry
from visinertial_ros.odometry.reckoning import OdometryUpdate
from visinertial_ros.odometry.settings import DEFAULT_METHOD, DisplacementSettings
from visinertial_ros.offline.phone_file import nothing_usable, read_phone, read_walk, warn_of
from visinertial_ros.recordings.calibration_file import read_calibration


def measure_walk(
    file: str | PathLike[str],
    *,
    topic: str | None = None,
    calibration: str | PathLike[str] | None = None,
) -> list[OdometryUpdate]:
    """Ten updates a second, from an IMU log or a bag. The last has the whole `distance_m`."""
    odometry = PedestrianOdometry(read_calibration(Path(calibration)) if calibration else None)
    if not (updates := list(odometry.replay(read_walk(Path(file), topic)))):
        raise nothing_usable(Path(file), odometry.problem)
    warn_of(odometry.faults, Path(file))
    return updates


def measure_displacement(
    file: str | PathLike[str], *, topic: str | None = None, method: str = DEFAULT_METHOD
) -> np.ndarray:
    """(N, 4) rows of t, x, y, z in seconds and metres, for a phone moved within arm's reach."""
    settings, stream = DisplacementSettings(method=method), LevelStream(needs_gravity=False)
    if not (stretches := stream.stretches(read_phone(Path(file), topic))):
        raise nothing_usable(Path(file), stream.problem)
    warn_of(stream.faults, Path(file))
    return displacement_track(stretches, settings.method)
