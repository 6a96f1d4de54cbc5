"""One phone's recording, as odometry and displacement take it."""

import logging
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.odometry.level_stream import Faults
from visinertial_ros.odometry.screening import gravity_problem_with
from visinertial_ros.recordings.imu_file import read_imu

logger = logging.getLogger(__name__)

UNORDERED_SHARE = 0.2  # of steps in time that go backwards: far more than any clock jumps


def read_phone(file: Path, topic: str | None) -> ImuSamples:
    """The file's samples in its own order, unless it was shuffled or saved newest first."""
    samples = read_imu(file, topic=topic)
    if np.mean(samples.t[1:] < samples.t[:-1]) > UNORDERED_SHARE:
        return samples[np.argsort(samples.t, kind="stable")]
    return samples


def read_walk(file: Path, topic: str | None) -> ImuSamples:
    """Judged as a whole first: hard shaking can pass for gravity for a few seconds."""
    samples = read_phone(file, topic)
    if problem := gravity_problem_with(samples.acc[np.isfinite(samples.acc).all(axis=1)]):
        raise nothing_usable(file, problem)
    return samples


def nothing_usable(file: Path, problem: str | None) -> InputError:
    return InputError(f"{file}: {problem or 'it has no unbroken second of samples'}.")


def warn_of(faults: Faults, file: Path) -> None:
    if summary := str(faults):
        logger.warning("Nothing is counted where %s is broken (%s).", file, summary)
