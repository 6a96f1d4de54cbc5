"""`visinertial displacement`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from visinertial_ros.cli.options import out_option, settings_options
from visinertial_ros.cli.phone_input import file_argument, json_option, plot_option, topic_option
from visinertial_ros.odometry.settings import DEFAULT_METHOD, DisplacementSettings

if TYPE_CHECKING:
    import numpy as np

_INTEGRATION_LIMIT = "drops net travel, and holds only for seconds, for a phone that never tilts"
_LIMITS = {
    "time": _INTEGRATION_LIMIT,
    "frequency": _INTEGRATION_LIMIT,
    "network": "guesses from 0.2 s of samples, and does little better than claiming no motion",
}


@click.command()
@file_argument
@out_option("out/displacement")
@settings_options(DisplacementSettings)
@json_option
@plot_option
@topic_option
def displacement(
    file: Path, out: Path, method: str, as_json: bool, plot: bool, topic: str | None
) -> None:
    """How a phone moved within arm's reach, by integrating its acceleration.

    FILE is an IMU log, a phone app's export or a bag. Writes NAME-METHOD.csv and .png.
    For a walk, use `visinertial odometry`.
    """
    from visinertial_ros.odometry.displacement import displacement_track
    from visinertial_ros.odometry.level_stream import LevelStream
    from visinertial_ros.offline.phone_file import nothing_usable, read_phone, warn_of
    from visinertial_ros.recordings.motion_results import plot_displacement, write_displacement
    from visinertial_ros.recordings.output import staged

    stream = LevelStream(needs_gravity=False)
    stretches = stream.stretches(read_phone(file, topic))
    if not stretches:
        raise nothing_usable(file, stream.problem)
    rows = displacement_track(stretches, method)
    warn_of(stream.faults, file)
    if not any(stretch.gyro.any() for stretch in stretches):
        click.echo("Warning: there is no gyroscope, so the phone is taken not to turn.", err=True)
    if method != DEFAULT_METHOD:
        click.echo(f"Note: the {method} method {_LIMITS[method]}.", err=True)
    net_m = _net_displacement_m(rows) if method == DEFAULT_METHOD else None
    with staged(out) as scratch:
        write_displacement(scratch / f"{file.stem}-{method}.csv", rows)
        if plot:
            plot_displacement(scratch / f"{file.stem}-{method}.png", rows, method)
        files = sorted(str(out / path.name) for path in scratch.iterdir())
    if as_json:
        result = {"method": method, "displacement_m": net_m, **asdict(stream.faults)}
        click.echo(json.dumps({**result, "files": files}))
        return
    if net_m:
        click.echo("Displacement: x {:.3f}, y {:.3f}, z {:.3f} m".format(*net_m))
    for path in files:
        click.echo(f"Wrote {path}")


def _net_displacement_m(rows: "np.ndarray") -> list[float] | None:
    """From start to end, if rests came often enough for it to be known."""
    from visinertial_ros.odometry.zero_velocity import LONGEST_KNOWN_MOVE_S, longest_move_s

    if (move_s := longest_move_s(rows[:, 1:])) <= LONGEST_KNOWN_MOVE_S:
        return rows[-1, 1:].round(4).tolist()
    click.echo(
        f"Warning: the phone moves for {move_s:.0f} s without a rest, so the result shows its "
        "motion to and fro, not its net travel. For a walk, use `visinertial odometry`.",
        err=True,
    )
    return None
