"""`visinertial train`: one subcommand per model."""

import click


@click.group()
def train() -> None:
    """Train a model."""
