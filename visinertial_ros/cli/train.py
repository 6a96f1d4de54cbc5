"""`visinertial train`: one subcommand per model."""

import click

from visinertial_ros.cli.baselines import train_cross_modal, train_published
from visinertial_ros.cli.odometry_models import train_displacement, train_odometry, train_pedistnet
from visinertial_ros.cli.own_recordings import fine_tune
from visinertial_ros.cli.train_matcher import matcher


@click.group()
def train() -> None:
    """Train a model."""


train.add_command(matcher)
train.add_command(train_published)
train.add_command(train_cross_modal)
train.add_command(train_odometry)
train.add_command(train_pedistnet)
train.add_command(train_displacement)
train.add_command(fine_tune)
