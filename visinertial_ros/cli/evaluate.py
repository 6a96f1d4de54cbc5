"""`visinertial evaluate`: one subcommand per table."""

import click

from visinertial_ros.cli.odometry_models import evaluate_displacement, evaluate_odometry


@click.group()
def evaluate() -> None:
    """Measure accuracy, one table per subcommand."""


evaluate.add_command(evaluate_odometry)
evaluate.add_command(evaluate_displacement)
