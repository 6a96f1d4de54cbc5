"""`visinertial train`: one subcommand per model."""

import click

from visinertial_ros.cli.train_matcher import matcher


@click.group()
def train() -> None:
    """Train a model."""


train.add_command(matcher)
