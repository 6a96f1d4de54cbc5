"""`visinertial train` and `visinertial evaluate` for the odometry and displacement models."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import click

from visinertial_ros.cli.options import EXISTING, Decorator, data_option, out_option, seed_option
from visinertial_ros.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from visinertial_ros.recordings.datasets import Recording

_hold_out_option = click.option(
    "--hold-out",
    multiple=True,
    metavar="PERSON",
    help="A person of the training split to validate on, not train on. May be repeated.",
)


def _steps_option(default: int) -> Decorator:
    return click.option("--steps", type=click.IntRange(10), default=default, help="Training steps.")


@click.command("odometry")
@data_option
@out_option("out/models")
@_steps_option(4800)
@click.option("--start", type=EXISTING, help="Weights to go on from, instead of random ones.")
@_hold_out_option
@seed_option
def train_odometry(
    data: Path, out: Path, steps: int, start: Path | None, hold_out: tuple[str, ...], seed: int
) -> None:
    """The gait network: any person, any placement. About 11 minutes on one core."""
    from visinertial_ros.odometry import gait_network
    from visinertial_ros.odometry.gait import load_gait_weights
    from visinertial_ros.training.odometry.gait import train_gait

    walks = [w for w in _training_walks(data, hold_out) if w.row["person"] not in hold_out]
    weights = load_gait_weights(start) if start else None
    _save(train_gait(walks, steps=steps, seed=seed, start=weights), gait_network, out)


@click.command("pedistnet")
@data_option
@out_option("out/models")
@_steps_option(3000)
@click.option("--person", default="oxiod-1", help="Whose pocket walks to train on.")
@seed_option
def train_pedistnet(data: Path, out: Path, steps: int, person: str, seed: int) -> None:
    """PeDistNet as published: one person's pocket."""
    from visinertial_ros.odometry import pedistnet
    from visinertial_ros.training.odometry import pedistnet as training

    walks = [w for w in _training_walks(data, [person]) if w.row["person"] == person]
    pocket = [w for w in walks if w.row["placement"] == "pocket" and "pos" in w.row["truth"]]
    _save(training.train_pedistnet(pocket, steps=steps, seed=seed), pedistnet, out)


@click.command("displacement")
@data_option
@out_option("out/models")
@_steps_option(40)
@seed_option
def train_displacement(data: Path, out: Path, steps: int, seed: int) -> None:
    """The network on blocks of ten samples, by Levenberg-Marquardt."""
    from visinertial_ros.odometry import integration
    from visinertial_ros.training.odometry import displacement as training

    blocks = training.labelled_blocks(training.hand_moved(_training_walks(data)))
    _save(training.train_block_network(*blocks, steps=steps, seed=seed), integration, out)


@click.command("odometry")
@data_option
@click.option("--weights", type=EXISTING, help="Of the gait network, if not the shipped ones.")
@click.option("--pedistnet-weights", type=EXISTING, help="Of PeDistNet, if not the shipped ones.")
@_hold_out_option
def evaluate_odometry(
    data: Path, weights: Path | None, pedistnet_weights: Path | None, hold_out: tuple[str, ...]
) -> None:
    """Distance, track and uncertainty on real walks, beside step counting."""
    from visinertial_ros.evaluation.tables import markdown
    from visinertial_ros.odometry.gait import load_gait_weights
    from visinertial_ros.odometry.pedistnet import load_pedistnet

    try:
        from visinertial_ros.evaluation.odometry.walking import HEADER, walking_table
    except ModuleNotFoundError as error:
        raise InputError(f"{error}: in the clone, pip install '.[evaluate]'") from error
    _training_walks(data, hold_out)
    networks = load_gait_weights(weights), load_pedistnet(pedistnet_weights)
    click.echo(markdown(HEADER, walking_table(data, *networks, hold_out)))


@click.command("displacement")
@data_option
@click.option("--weights", type=EXISTING, help="Of the block network, if not the shipped ones.")
def evaluate_displacement(data: Path, weights: Path | None) -> None:
    """The four displacement methods on a real, hand-moved IMU."""
    from visinertial_ros.evaluation.odometry import displacement as tables
    from visinertial_ros.evaluation.tables import markdown
    from visinertial_ros.odometry.integration import load_block_weights
    from visinertial_ros.recordings.datasets import recordings
    from visinertial_ros.training.odometry.displacement import hand_moved

    train, test = (hand_moved(recordings(data / "walks", split)) for split in ("train", "test"))
    network = load_block_weights(weights)
    click.echo(markdown(tables.METHOD_HEADER, tables.method_table(test, network)))
    click.echo(markdown(tables.NETWORK_HEADER, tables.network_table(train, test, network)))


def _training_walks(data: Path, people: Sequence[str] = ()) -> list["Recording"]:
    """The training split, once it is known to include `people`."""
    from visinertial_ros.recordings.datasets import recordings

    walks = recordings(data / "walks", "train")
    known = {walk.row["person"] for walk in walks} - {""}
    if unknown := set(people) - known:
        raise InputError(f"{sorted(unknown)} not in the training split, which has {sorted(known)}.")
    return walks


def _save(weights: Mapping[str, "np.ndarray"], model: ModuleType, out: Path) -> None:
    from visinertial_ros.recordings.output import write_file
    from visinertial_ros.weights import encode_weights

    path = out / model.WEIGHTS_FILE
    write_file(path, encode_weights(weights, kind=model.KIND, version=model.VERSION))
    click.echo(f"Wrote {path}")
