"""The entry point. Subcommand modules import heavy libraries only when they run."""

import logging
from typing import Any

import click

from visinertial_ros.cli.benchmark import benchmark
from visinertial_ros.cli.displacement import displacement
from visinertial_ros.cli.evaluate import evaluate
from visinertial_ros.cli.locate import locate
from visinertial_ros.cli.odometry import calibrate, odometry
from visinertial_ros.cli.publish import publish
from visinertial_ros.cli.simulate import demo, simulate
from visinertial_ros.cli.train import train
from visinertial_ros.errors import InputError

logger = logging.getLogger("visinertial_ros")


class _Commands(click.Group):
    """Shows warnings, and turns what users can mend into one line and exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        warnings = logging.StreamHandler()
        warnings.setFormatter(logging.Formatter("Warning: %(message)s"))
        logger.addHandler(warnings)
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error
        finally:
            logger.removeHandler(warnings)


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 100})
@click.version_option(package_name="visinertial_ros")
def main() -> None:
    """Find the person who carries a phone, and measure where the phone went."""


main.add_command(demo)
main.add_command(locate)
main.add_command(simulate)
main.add_command(publish)
main.add_command(train)
main.add_command(evaluate)
main.add_command(benchmark)
main.add_command(odometry)
main.add_command(calibrate)
main.add_command(displacement)
