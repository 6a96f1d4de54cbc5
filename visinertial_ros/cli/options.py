"""Options that several subcommands share."""

from collections.abc import Callable, Collection
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import click

from visinertial_ros.settings import Settings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

_data_option = partial(
    click.option,
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="VISINERTIAL_DATA",
    help="Folder of the public recordings (docs/training.md).",
)
data_option, optional_data_option = _data_option(required=True), _data_option()
seed_option = click.option("--seed", type=click.IntRange(0), default=0, help="Random seed.")


def out_option(default: str) -> Decorator:
    return click.option("--out", type=FOLDER, default=default, help="Folder for the results.")


def settings_options(settings: type[Settings], *, without: Collection[str] = ()) -> Decorator:
    """One option per setting. The command receives them as keyword arguments."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for declared in reversed(
            [field for field in fields(settings) if field.name not in without]
        ):
            name, choices = declared.name.replace("_", "-"), declared.metadata["choices"]
            command = click.option(
                f"--{name}/--no-{name}" if isinstance(declared.default, bool) else f"--{name}",
                default=declared.default,
                type=click.Choice(choices) if choices else type(declared.default),
                help=declared.metadata["description"],
            )(command)
        return command

    return decorate
