"""`visinertial train` and `evaluate`, for the methods that the default is compared with."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from visinertial_ros.cli.evaluate_matching import table_command
from visinertial_ros.cli.options import Decorator, data_option, out_option, seed_option

if TYPE_CHECKING:
    from visinertial_ros.evaluation.matching.films import Studio
    from visinertial_ros.matching.network import MatchingNetwork
    from visinertial_ros.simulation.signals import Rng

HELD_OUT_GROUPS = 60


def _groups_option(default: int) -> Decorator:
    text = "Groups of 8 clips to simulate."
    return click.option("--groups", type=click.IntRange(1), default=default, help=text)


def _steps_option(default: int) -> Decorator:
    text = "Batches of 64 clips."
    return click.option("--steps", type=click.IntRange(20), default=default, help=text)


@click.command("published")
@data_option
@out_option("out/published")
@_groups_option(1600)
@_steps_option(6000)
@seed_option
def train_published(data: Path, out: Path, groups: int, steps: int, seed: int) -> None:
    """The published method's network. The defaults make the shipped one."""
    import numpy as np
    import torch

    from visinertial_ros.published.network import PublishedNetwork
    from visinertial_ros.recordings.output import write_file
    from visinertial_ros.training.baselines import triplets
    from visinertial_ros.training.baselines.superpixel_clips import SuperpixelClips
    from visinertial_ros.training.matcher_data import Casting

    for_clips, for_held_out, for_batches = np.random.default_rng(seed).spawn(3)
    clips = SuperpixelClips.simulated(Casting(data), groups, for_clips)
    held_out = SuperpixelClips.simulated(
        Casting(data, held_out=True), min(groups, HELD_OUT_GROUPS), for_held_out
    )
    torch.manual_seed(seed)
    network = PublishedNetwork()
    for step in triplets.fit(network, clips, steps, for_batches):
        apart = triplets.group_distances(network, held_out)
        share = triplets.share_picked(apart)
        click.echo(f"step {step}, held-out people: {share:.1%} picked from 8 alike", err=True)
    network.temperature.fill_(triplets.best_temperature(apart))
    write_file(weights := out / f"{network.KIND}.safetensors", network.to_bytes())
    click.echo(f"Use it with --method published --model {weights}")


@click.command("cross-modal")
@data_option
@out_option("out/cross-modal")
@_groups_option(300)
@_steps_option(1500)
@seed_option
def train_cross_modal(data: Path, out: Path, groups: int, steps: int, seed: int) -> None:
    """The baseline that predicts a torso's bob. The defaults make the shipped one."""
    import numpy as np
    import torch

    from visinertial_ros.evaluation.matching.cross_modal import BobPredictor
    from visinertial_ros.recordings.output import write_file
    from visinertial_ros.training.baselines import bob
    from visinertial_ros.training.matcher_data import Casting

    rng = np.random.default_rng(seed)
    clips = bob.BobClips.simulated(Casting(data), groups, rng)
    held_out = bob.BobClips.simulated(
        Casting(data, held_out=True), min(groups, HELD_OUT_GROUPS), rng
    )
    torch.manual_seed(seed)
    network = BobPredictor()
    for step in bob.fit(network, clips, steps, rng):
        correlation = bob.correlation(network, held_out)
        click.echo(f"step {step}, held-out people: correlation {correlation:.3f}", err=True)
    write_file(weights := out / f"{network.KIND}.safetensors", network.to_bytes())
    click.echo(f"The weights are in {weights}")


@table_command
@_groups_option(300)
@_steps_option(800)
def ablations(
    studio: "Studio", network: "MatchingNetwork", rng: "Rng", folder: Path, groups: int, steps: int
) -> str:
    """The published method with each choice of inputs, trained here on a short schedule."""
    from visinertial_ros.evaluation.matching import ablations, accuracy
    from visinertial_ros.evaluation.matching.films import FIXED
    from visinertial_ros.evaluation.matching.published import FilmedSuperpixels, published
    from visinertial_ros.training.baselines.superpixel_clips import SuperpixelClips
    from visinertial_ros.training.matcher_data import Casting

    clips = SuperpixelClips.simulated(Casting(studio.data), groups, rng)
    superpixels = FilmedSuperpixels(studio.keep)
    methods = {
        name: published(ablations.trained(variant, clips, steps, studio.seed), superpixels)
        for name, variant in ablations.VARIANTS.items()
    }
    outcomes = accuracy.pick_carriers(studio.films(FIXED), methods)
    ablations.plot(outcomes, folder / "ablations.png")
    return accuracy.by_window(outcomes)
