"""`visinertial benchmark node`."""

import click

from visinertial_ros.cli.options import seed_option
from visinertial_ros.cli.publish import require_ros
from visinertial_ros.simulation.settings import SceneSettings


@click.command()
@click.option("--people", type=int, default=5, help="How many walk about.")
@click.option("--seconds", type=float, default=20.0, help="Length of the scene.")
@click.option("--width-px", type=int, default=1280, help="Width of the 16:9 images.")
@click.option("--frame-rate-hz", type=float, default=30.0, help="Images sent per second.")
@seed_option
def node(people: int, seconds: float, width_px: int, frame_rate_hz: float, seed: int) -> None:
    """Start person_localizer, play it a scene over DDS in real time, and time its poses."""
    require_ros()
    import numpy as np

    from visinertial_ros.evaluation.live_node import live_table

    settings = SceneSettings(
        people=people, seconds=seconds, width_px=width_px, frame_rate_hz=frame_rate_hz
    )
    click.echo(live_table(settings, np.random.default_rng(seed)))
