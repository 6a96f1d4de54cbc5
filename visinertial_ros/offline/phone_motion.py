"""What `visinertial odometry` and `displacement` measure, as values instead of files."""

import logging
from os import PathLike
from pathlib import Path

import numpy as np

from visinertial_ros.cli.phone_input import nothing_usable, read_phone
from visinertial_ros.odometry.displacement import displacement_track
from visinertial_ros.odometry.level_stream import Faults, LevelStream
from visinertial_ros.odometry.pedestrian import PedestrianOdometry
from visinertial_ros.odometry.reckoning import OdometryUpdate
from visinertial_ros.odometry.settings import DEFAULT_METHOD, DisplacementSettings
from visinertial_ros.recordings.calibration_file import read_calibration

logger = logging.getLogger(__name__)


def measure_walk(
    file: str | PathLike[str],
    *,
    topic: str | None = None,
    calibration: str | PathLike[str] | None = None,
) -> list[OdometryUpdate]:
    """Ten updates a second, from an IMU log or a bag. The last has the whole `distance_m`."""
    odometry = PedestrianOdometry(read_calibration(Path(calibration)) if calibration else None)
    if not (updates := list(odometry.replay(read_phone(Path(file), topic)))):
        raise nothing_usable(Path(file), odometry.problem)
    _warn_of(odometry.faults, Path(file))
    return updates


def measure_displacement(
    file: str | PathLike[str], *, topic: str | None = None, method: str = DEFAULT_METHOD
) -> np.ndarray:
    """(N, 4) rows of t, x, y, z in seconds and metres, for a phone moved within arm's reach."""
    settings, stream = DisplacementSettings(method=method), LevelStream(needs_gravity=False)
    if not (stretches := stream.stretches(read_phone(Path(file), topic))):
        raise nothing_usable(Path(file), stream.problem)
    _warn_of(stream.faults, Path(file))
    return displacement_track(stretches, settings.method)


def _warn_of(faults: Faults, file: Path) -> None:
    if summary := str(faults):
        logger.warning("Nothing is counted where %s is broken (%s).", file, summary)
