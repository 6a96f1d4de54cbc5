"""`visinertial locate`."""

from pathlib import Path
from typing import Any

import click

from visinertial_ros.cli.options import EXISTING, out_option, settings_options
from visinertial_ros.localizer_settings import LocalizerSettings


@click.command()
@click.argument("recording", type=EXISTING)
@click.option("--imu", "imus", type=EXISTING, multiple=True, help="A phone's log; one per phone.")
@out_option("out/locate")
@click.option("--video/--no-video", default=True, help="Write the annotated video.")
@click.option(
    "--offset",
    "offset_s",
    type=float,
    help="The log's time at the first frame, in seconds. [default: found from the motion]",
)
@click.option("--detections", type=EXISTING, help="Use this file's detections instead of YOLO's.")
@settings_options(LocalizerSettings, without={"outside_detections"})
def locate(
    recording: Path,
    imus: tuple[Path, ...],
    out: Path,
    video: bool,
    offset_s: float | None,
    detections: Path | None,
    **settings: Any,
) -> None:
    """Find who carries each phone in a video."""
    from visinertial_ros.offline import locate

    summaries = locate.locate(
        recording,
        imus,
        out,
        settings=LocalizerSettings(**settings),
        offset_s=offset_s,
        detections=detections,
        video=video,
    )
    for phone, summary in summaries.items():
        click.echo(f"{phone}: {summary}")
    click.echo(f"Results are in {out}.")
