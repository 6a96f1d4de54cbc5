"""`visinertial benchmark`: one subcommand per thing that is timed."""

from pathlib import Path
from typing import Any

import click

from visinertial_ros.cli.options import EXISTING, seed_option, settings_options
from visinertial_ros.cli.publish import require_ros
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.simulation.settings import SceneSettings


@click.group()
def benchmark() -> None:
    """Measure speed on this machine."""


@benchmark.command()
@click.argument("videos", type=EXISTING, nargs=-1, required=True)
@click.option("--phones", type=click.IntRange(1, 32), default=1, help="How many are matched.")
@click.option("--stock/--no-stock", default=True, help="Also time PyTorch YOLO with DeepSORT.")
@settings_options(LocalizerSettings, without={"outside_detections"})
def pipeline(videos: tuple[Path, ...], phones: int, stock: bool, **settings: Any) -> None:
    """Our whole pipeline beside YOLO trackers alone, with IDF1 where a video has NAME.gt.txt."""
    from visinertial_ros.evaluation.speed.peers import speed_table

    click.echo(speed_table(videos, LocalizerSettings(**settings), phones=phones, stock=stock))


@benchmark.command()
@seed_option
def commands(seed: int) -> None:
    """Each command as a process, from small inputs to large. Takes about ten minutes."""
    import numpy as np

    from visinertial_ros.evaluation.speed.commands import commands_table

    click.echo(commands_table(np.random.default_rng(seed)))


@benchmark.command()
@click.option("--people", type=int, default=5, help="How many walk about.")
@click.option("--seconds", type=float, default=20.0, help="Length of the scene.")
@click.option("--width-px", type=int, default=1280, help="Width of the 16:9 images.")
@click.option("--frame-rate-hz", type=float, default=30.0, help="Images sent per second.")
@seed_option
def node(seed: int, **scene: Any) -> None:
    """Start the nodes, play them a scene over DDS in real time, and time the poses."""
    require_ros()
    import numpy as np

    from visinertial_ros.evaluation.speed.live import live_table

    click.echo(live_table(SceneSettings(**scene), np.random.default_rng(seed)))


@benchmark.command()
@click.option("--seconds", type=click.FloatRange(1, 3600), default=20.0, help="For each row.")
def bridge(seconds: float) -> None:
    """Start phone_bridge on loopback, and post to it as one phone and as ten."""
    require_ros()
    from visinertial_ros.evaluation.speed.bridge import bridge_table

    click.echo(bridge_table(seconds))


@benchmark.command()
@click.option("--minutes", type=click.FloatRange(3, 24 * 60), default=120.0, help="Of stream time.")
@click.option("--live", is_flag=True, help="Through the nodes, in real time, instead of the core.")
@seed_option
def soak(minutes: float, live: bool, seed: int) -> None:
    """Memory and latency while people come and go, sensors drop out and the clock goes back."""
    import numpy as np

    if live:
        require_ros()
        from visinertial_ros.evaluation.speed.live import live_soak_table as table
    else:
        from visinertial_ros.evaluation.speed.soak import soak_table as table
    click.echo(table(minutes, np.random.default_rng(seed)))
