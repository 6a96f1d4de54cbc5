"""`visinertial evaluate`: one subcommand per table."""

import click


@click.group()
def evaluate() -> None:
    """Measure accuracy, one table per subcommand."""
