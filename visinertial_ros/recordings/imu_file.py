"""IMU logs on disk."""

from pathlib import Path

import numpy as np

from visinertial_ros.inertial.samples import ImuSamples

PLAIN_HEADER = "t,ax,ay,az,gx,gy,gz"


def read_imu(path: Path) -> ImuSamples:
    """The samples of a plain IMU file, in the file's order."""
    return ImuSamples.from_rows(np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2))


def write_imu(path: Path, samples: ImuSamples) -> None:
    """Write a plain IMU file."""
    np.savetxt(path, samples.rows, fmt="%.6f", delimiter=",", header=PLAIN_HEADER, comments="")
