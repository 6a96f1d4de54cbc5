"""`visinertial benchmark`: one subcommand per thing that is timed."""

from pathlib import Path
from typing import Any

import click

from visinertial_ros.cli.benchmark_node import node
from visinertial_ros.cli.options import EXISTING, settings_options
from visinertial_ros.localizer_settings import LocalizerSettings


@click.group()
def benchmark() -> None:
    """Measure speed on this machine."""


benchmark.add_command(node)


@benchmark.command()
@click.argument("videos", type=EXISTING, nargs=-1, required=True)
@click.option("--phones", type=click.IntRange(1, 32), default=1, help="How many are matched.")
@click.option("--stock/--no-stock", default=True, help="Also time PyTorch YOLO with DeepSORT.")
@settings_options(LocalizerSettings, without={"outside_detections"})
def pipeline(videos: tuple[Path, ...], phones: int, stock: bool, **settings: Any) -> None:
    """Our whole pipeline beside YOLO trackers alone, with IDF1 where a video has NAME.gt.txt."""
    from visinertial_ros.evaluation.speed import speed_table

    click.echo(speed_table(videos, LocalizerSettings(**settings), phones=phones, stock=stock))
