"""`visinertial evaluate`: one subcommand per table."""

import click

from visinertial_ros.cli import evaluate_matching
from visinertial_ros.cli.baselines import ablations
from visinertial_ros.cli.evaluate_position import position, prediction
from visinertial_ros.cli.odometry_models import evaluate_displacement, evaluate_odometry
from visinertial_ros.cli.own_recordings import evaluate_fine_tuning, evaluate_recordings


@click.group()
def evaluate() -> None:
    """Measure accuracy, one table per subcommand."""


for command in evaluate_matching.COMMANDS:
    evaluate.add_command(command)
evaluate.add_command(ablations)
evaluate.add_command(position)
evaluate.add_command(prediction)
evaluate.add_command(evaluate_odometry)
evaluate.add_command(evaluate_displacement)
evaluate.add_command(evaluate_recordings)
evaluate.add_command(evaluate_fine_tuning)
