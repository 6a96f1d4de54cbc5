"""What the commands that read one phone's recording have in common."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from visinertial_ros.cli.options import EXISTING
from visinertial_ros.errors import InputError

if TYPE_CHECKING:
    from visinertial_ros.inertial.samples import ImuSamples
    from visinertial_ros.odometry.level_stream import Faults

_UNORDERED_SHARE = 0.2  # of steps in time that go backwards: far more than any clock jumps

file_argument = click.argument("file", type=EXISTING)
topic_option = click.option("--topic", help="Which Imu topic, if FILE is a bag with several.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print a JSON object.")
plot_option = click.option("--plot/--no-plot", default=True, help="Draw the result.")


def read_phone(file: Path, topic: str | None) -> "ImuSamples":
    """The file's samples in its own order, unless it was shuffled or saved newest first."""
    import numpy as np

    from visinertial_ros.recordings.imu_file import read_imu

    samples = read_imu(file, topic=topic)
    if np.mean(samples.t[1:] < samples.t[:-1]) > _UNORDERED_SHARE:
        return samples[np.argsort(samples.t, kind="stable")]
    return samples


def nothing_usable(file: Path, problem: str | None) -> InputError:
    return InputError(f"{file}: {problem or 'it has no unbroken second of samples'}.")


def report_faults(faults: "Faults") -> None:
    if summary := str(faults):
        click.echo(
            f"Warning: nothing is counted where the recording is broken ({summary}).", err=True
        )
