"""Stride calibrations on disk."""

from pathlib import Path

from visinertial_ros.errors import InputError
from visinertial_ros.odometry.calibration import StrideCalibration
from visinertial_ros.recordings.output import write_file

_MAX_BYTES = 65_536  # a calibration takes about a hundred


def read_calibration(path: Path) -> StrideCalibration:
    try:
        with path.open("rb") as file:
            return StrideCalibration.from_json(file.read(_MAX_BYTES))
    except (OSError, InputError) as error:
        raise InputError(f"Cannot use the calibration {path}: {error}") from error


def write_calibration(path: Path, calibration: StrideCalibration) -> None:
    write_file(path, calibration.to_json().encode())
