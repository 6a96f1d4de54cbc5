"""`visinertial odometry` and `visinertial calibrate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from visinertial_ros.cli.options import EXISTING, out_option
from visinertial_ros.cli.phone_input import file_argument, json_option, plot_option, topic_option
from visinertial_ros.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from visinertial_ros.odometry.pedestrian import PedestrianOdometry
    from visinertial_ros.odometry.reckoning import OdometryUpdate

_weights_option = click.option("--weights", type=EXISTING, help="Weights from `visinertial train`.")


@click.command()
@file_argument
@out_option("out/odometry")
@json_option
@plot_option
@click.option("--calibration", type=EXISTING, help="File from `visinertial calibrate`.")
@topic_option
@click.option(
    "--model",
    type=click.Choice(["gait", "pedistnet"]),
    default="gait",
    help="pedistnet gives distance only, and only for the person and pocket it was trained on.",
)
@_weights_option
def odometry(
    file: Path,
    out: Path,
    as_json: bool,
    plot: bool,
    calibration: Path | None,
    topic: str | None,
    model: str,
    weights: Path | None,
) -> None:
    """How far the carrier of a phone walked, and where to.

    FILE is an IMU log, a phone app's export or a bag. Writes NAME.tum and NAME.png.
    """
    if model == "gait":
        result = _walk_result(file, topic, _odometry(calibration, weights), out, plot)
    elif calibration:
        raise InputError("A calibration is for the default model: PeDistNet is retrained instead.")
    else:
        result = _pedistnet_result(file, topic, weights)
    if as_json:
        click.echo(json.dumps(result))
        return
    sigma = f" ± {result['distance_sigma_m']:.2f}" if "distance_sigma_m" in result else ""
    click.echo(f"Distance: {result['distance_m']:.2f}{sigma} m")
    for path in result["files"]:
        click.echo(f"Wrote {path}")


@click.command()
@file_argument
@click.option("--distance", type=float, required=True, help="True length of the walk, in metres.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="File to write, such as me.json.",
)
@topic_option
@_weights_option
def calibrate(
    file: Path, distance: float, out: Path, topic: str | None, weights: Path | None
) -> None:
    """Fit odometry to one person, from a walk of known length."""
    from visinertial_ros.odometry.calibration import StrideCalibration
    from visinertial_ros.recordings.calibration_file import write_calibration

    if out.exists() and out.samefile(file):
        raise InputError(f"--out is the recording itself, {file}: name another file.")
    tracker = _odometry(None, weights)
    _, last = _follow(file, topic, tracker)
    if tracker.faults.gaps or tracker.faults.clock_jumps or tracker.faults.refused_samples:
        raise InputError(f"{file} misses part of the walk, so it cannot calibrate: record another.")
    calibration = StrideCalibration.from_walk(estimated_m=last.distance_m, true_m=distance)
    write_calibration(out, calibration)
    click.echo(f"Estimated {last.distance_m:.2f} m of {distance:g}: scale {calibration.scale:.3f}")
    click.echo(f"Wrote {out}")


def _odometry(calibration: Path | None, weights: Path | None) -> "PedestrianOdometry":
    from visinertial_ros.odometry.gait import load_gait_weights
    from visinertial_ros.odometry.pedestrian import PedestrianOdometry
    from visinertial_ros.recordings.calibration_file import read_calibration

    return PedestrianOdometry(
        read_calibration(calibration) if calibration else None,
        load_gait_weights(weights),
    )


def _follow(
    file: Path, topic: str | None, tracker: "PedestrianOdometry"
) -> tuple["np.ndarray", "OdometryUpdate"]:
    """(N, 6) rows of t, x, y, heading, distance and has-gyroscope; and the last update."""
    import numpy as np

    from visinertial_ros.offline.phone_file import nothing_usable, read_walk, warn_of

    updates = tracker.replay(read_walk(file, topic))
    rows = ((u.t, *u.position_m, u.heading_rad, u.distance_m, u.has_gyroscope) for u in updates)
    track = np.fromiter(rows, np.dtype((float, 6)))
    if tracker.latest is None:
        raise nothing_usable(file, tracker.problem)
    warn_of(tracker.faults, file)
    return track, tracker.latest


def _walk_result(
    file: Path, topic: str | None, tracker: "PedestrianOdometry", out: Path, plot: bool
) -> dict[str, Any]:
    import numpy as np

    from visinertial_ros.odometry.features import FRAME_S
    from visinertial_ros.recordings.motion_results import plot_walk, write_tum
    from visinertial_ros.recordings.output import staged

    track, last = _follow(file, topic, tracker)
    t, xy_m, heading_rad, distance_m, directed = track[:, 0], track[:, 1:3], *track[:, 3:].T
    has_track = bool(directed[np.diff(distance_m, prepend=0) > 0].all())
    if not has_track:
        click.echo("Warning: there is no gyroscope, so distance is known but no track.", err=True)
    with staged(out) as scratch:
        if has_track:
            write_tum(scratch / f"{file.stem}.tum", t, xy_m, heading_rad)
        if plot:
            plot_walk(scratch / f"{file.stem}.png", t, distance_m, xy_m if has_track else None)
        files = sorted(str(out / path.name) for path in scratch.iterdir())
    return {
        "distance_m": round(last.distance_m, 3),
        "distance_sigma_m": round(last.distance_variance_m2**0.5, 3),
        "position_m": last.position_m.round(3).tolist() if has_track else None,
        "position_sigma_m": round(last.position_variance_m2**0.5, 3) if has_track else None,
        "duration_s": round(len(t) * FRAME_S, 1),
        "stride_scale": tracker.calibration.scale,
        **asdict(tracker.faults),
        "files": files,
    }


def _pedistnet_result(file: Path, topic: str | None, weights: Path | None) -> dict[str, Any]:
    from visinertial_ros.odometry import pedistnet
    from visinertial_ros.odometry.level_stream import LevelStream
    from visinertial_ros.offline.phone_file import nothing_usable, read_walk, warn_of

    stream = LevelStream()
    stretches = stream.stretches(read_walk(file, topic))
    if not stretches:
        raise nothing_usable(file, stream.problem)
    inputs = [pedistnet.downsampled(each.t, each.acc, each.gyro) for each in stretches]
    if any(len(rows) < pedistnet.WINDOW_SAMPLES or not rows[:, 3:].any() for rows in inputs):
        raise InputError(f"{file}: PeDistNet needs a gyroscope, and 10 s or more between gaps.")
    warn_of(stream.faults, file)
    network = pedistnet.load_pedistnet(weights)
    distance_m = sum(pedistnet.distance_so_far_m(network, rows)[-1] for rows in inputs)
    return {"distance_m": round(float(distance_m), 3), **asdict(stream.faults), "files": []}
