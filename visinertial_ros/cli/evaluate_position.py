"""`visinertial evaluate position` and `visinertial evaluate prediction`."""

from pathlib import Path

import click

from visinertial_ros.cli.options import data_option, seed_option

split_option = click.option(
    "--split", type=click.Choice(["test", "held-out", "train"]), default="test", help="Whose walks."
)


@click.command()
@data_option
@split_option
@seed_option
@click.option("--clips", type=click.IntRange(4), default=160, help="For each row.")
@click.option("--rendered", type=click.IntRange(0), default=20, help="Clips for each YOLO row.")
def position(data: Path, split: str, seed: int, clips: int, rendered: int) -> None:
    """Position errors from 1 to 8 m: by body size, by the floor and by depth."""
    import numpy as np

    from visinertial_ros.evaluation.positioning.in_view import position_table
    from visinertial_ros.vision.yolo import YoloDetector
    from visinertial_ros.vision.yolo_files import find_weights

    detector, rng = YoloDetector(find_weights()) if rendered else None, np.random.default_rng(seed)
    click.echo(
        position_table(data, split, rng, clips=clips, detector=detector, rendered_clips=rendered)
    )


@click.command()
@data_option
@split_option
@seed_option
@click.option("--trials", type=click.IntRange(1), default=100, help="For each length of lock.")
def prediction(data: Path, split: str, seed: int, trials: int) -> None:
    """Errors of the predicted position after 10 s out of view."""
    import numpy as np

    from visinertial_ros.evaluation.positioning.out_of_view import prediction_table

    click.echo(prediction_table(data, split, np.random.default_rng(seed), trials=trials))
