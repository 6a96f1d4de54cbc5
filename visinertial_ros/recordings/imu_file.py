"""IMU logs on disk: plain CSV, phone apps' exports and bags."""

from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.checks import problem_with
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.recordings.bag_paths import is_bag

PLAIN_HEADER = "t,ax,ay,az,gx,gy,gz"


def read_imu(path: Path, *, topic: str | None = None) -> ImuSamples:
    """The samples of a file, folder or bag, in its order and with the conventions of REP 145.

    Times stay absolute or elapsed. A row with an empty cell or NaN stays, as a non-finite row.
    Gravity is absent only if the recording has it in no form: `has_gravity` tells.

    Args:
        topic: which Imu topic, if a bag has several.

    Raises:
        InputError: something is missing, or the rate or the units are wrong.
    """
    samples = _from_bag(path, topic) if is_bag(path) else _from_tables(path, topic)
    usable = samples[np.isfinite(samples.rows).all(axis=1)]
    if len(usable) < 2:
        raise InputError(f"{path}: fewer than two of its {len(samples)} samples are all numbers.")
    if problem := problem_with(usable):
        raise InputError(f"{path}: {problem}.")
    return samples


def write_imu(path: Path, samples: ImuSamples) -> None:
    """Write a plain IMU file."""
    np.savetxt(path, samples.rows, fmt="%.6f", delimiter=",", header=PLAIN_HEADER, comments="")


# Each kind of file loads only its own libraries, which take longer than a short recording.
def _from_bag(path: Path, topic: str | None) -> ImuSamples:
    from visinertial_ros.recordings.bag import Bag

    with Bag(path) as bag:
        return bag.imu(topic)


def _from_tables(path: Path, topic: str | None) -> ImuSamples:
    from visinertial_ros.recordings.imu_tables import samples_in

    if topic is not None:
        raise InputError(f"{path} is not a bag, so it has no topic {topic}.")
    try:
        return samples_in(path)
    except InputError as error:
        raise InputError(f"{path}: {error}.") from error
