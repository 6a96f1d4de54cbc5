"""`visinertial locate`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from visinertial_ros.cli.options import EXISTING, out_option, settings_options
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.startup import lasting_imports

localizer_options = settings_options(LocalizerSettings, without={"outside_detections"})


def take_settings(options: dict[str, Any]) -> LocalizerSettings:
    """Removes the values of `localizer_options` from a command's keyword arguments."""
    names = [field.name for field in fields(LocalizerSettings) if field.name in options]
    return LocalizerSettings(**{name: options.pop(name) for name in names})


@click.command()
@click.argument("recording", type=EXISTING)
@click.option("--imu", "imus", type=EXISTING, multiple=True, help="A phone's log; one per phone.")
@out_option("out/locate")
@click.option("--video/--no-video", default=True, help="Write the annotated video.")
@click.option("--bag", is_flag=True, help="Also write the results as a bag, for RViz or Foxglove.")
@click.option(
    "--offset",
    "offset_s",
    type=float,
    help="The log's time at the first frame, in seconds. [default: found from the motion]",
)
@click.option("--imu-topic", "imu_topics", multiple=True, help="A bag's Imu topic; one per phone.")
@click.option("--image-topic", help="Which camera, if the bag has several.")
@click.option("--depth-topic", help="Depth images that are aligned with the camera's.")
@click.option("--detections", type=EXISTING, help="Use this file's detections instead of YOLO's.")
@localizer_options
def locate(recording: Path, imus: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Find who carries each phone. RECORDING is a video or a bag."""
    with lasting_imports():
        from visinertial_ros.offline import locate

    settings = take_settings(options)
    summaries = locate.locate(recording, imus, out, settings=settings, **options)
    for phone, summary in summaries.items():
        click.echo(f"{phone}: {summary}")
    click.echo(f"Results are in {out}; start with {locate.REPORT_FILE}.")
