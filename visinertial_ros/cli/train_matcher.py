"""`visinertial train matcher`."""

from pathlib import Path

import click

from visinertial_ros.cli.options import EXISTING, data_option, out_option, seed_option


@click.command()
@data_option
@out_option("out/matcher")
@click.option(
    "--groups", type=click.IntRange(1), default=4000, help="Groups of 8 clips to simulate."
)
@click.option(
    "--clips", type=EXISTING, help="Clips from `simulate --features`, instead of new ones."
)
@click.option("--steps", type=click.IntRange(20), default=8000, help="Batches of 64 clips.")
@seed_option
def matcher(data: Path, out: Path, groups: int, clips: Path | None, steps: int, seed: int) -> None:
    """The network that matches people with phones. The defaults make the shipped one."""
    import numpy as np
    import torch

    from visinertial_ros.matching.network import MatchingNetwork
    from visinertial_ros.recordings.output import write_file
    from visinertial_ros.training.matcher import fit, scores
    from visinertial_ros.training.matcher_data import Casting, Clips, simulated_clips

    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    training = Clips.load(clips) if clips else simulated_clips(Casting(data), groups, rng)
    held_out = simulated_clips(Casting(data, held_out=True), min(groups, 80), rng)
    network = MatchingNetwork()

    def checkpoint(step: int) -> None:
        write_file(out / "checkpoint.safetensors", network.to_bytes())
        figures = "; ".join(
            f"{name} {value:.4g}" for name, value in scores(network, held_out).items()
        )
        click.echo(f"step {step}, held-out people: {figures}", err=True)

    fit(network, training, steps=steps, rng=rng, checkpoint=checkpoint)
    weights = (out / "checkpoint.safetensors").replace(out / "matcher.safetensors")
    click.echo(f"Use it with --model {weights}")
