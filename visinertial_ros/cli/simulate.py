"""`visinertial simulate` and `visinertial demo`."""

from pathlib import Path
from typing import Any

import click

from visinertial_ros.cli.options import (
    optional_data_option,
    out_option,
    seed_option,
    settings_options,
)
from visinertial_ros.simulation.settings import SceneSettings


@click.command()
@out_option("out/scene")
@settings_options(SceneSettings)
@click.option("--bag", is_flag=True, help="Also write the camera and the first phone as a bag.")
@click.option(
    "--features",
    "groups",
    type=click.IntRange(1, 100_000),
    help="Instead of a video, write this many groups of 8 clips for `train matcher --clips`.",
)
@optional_data_option
@seed_option
def simulate(
    out: Path, bag: bool, groups: int | None, data: Path | None, seed: int, **choices: Any
) -> None:
    """Make a video of people with phones, their IMU logs, and the truth."""
    import numpy as np

    from visinertial_ros.recordings.output import staged
    from visinertial_ros.simulation.recording import frame_times, make_scene, write_scene

    settings, rng = SceneSettings(**choices), np.random.default_rng(seed)
    with staged(out) as scratch:
        if groups:
            from visinertial_ros.training.matcher_data import Casting, simulated_clips

            simulated_clips(Casting(data), groups, rng).save(scratch / "clips.safetensors")
        else:
            scene = make_scene(settings, rng, data)
            write_scene(scene, frame_times(settings), scratch, rng, bag=bag)
    click.echo(f"Written to {out}.")


@click.command()
@out_option("out/demo")
@seed_option
def demo(out: Path, seed: int) -> None:
    """Make a scene, find the phone's carrier in it, and write the annotated video."""
    import numpy as np

    from visinertial_ros.evaluation.against_truth import share_on_carrier
    from visinertial_ros.offline.locate import RESULT_FILE, VIDEO_FILE, locate
    from visinertial_ros.recordings.output import staged
    from visinertial_ros.simulation.recording import frame_times, make_scene, write_scene
    from visinertial_ros.vision.yolo_files import NoWeightsError, find_weights

    scene, detections = out / "scene", None
    try:
        find_weights()
    except NoWeightsError:
        click.echo("YOLO's weights could not be fetched, so the scene's own detections are used.")
        detections = scene / "detections.jsonl"
    settings, rng = SceneSettings(), np.random.default_rng(seed)
    with staged(scene) as scratch:
        write_scene(make_scene(settings, rng), frame_times(settings), scratch, rng)
    summaries = locate(scene / "video.mp4", [scene / "phone1.csv"], out, detections=detections)
    right = share_on_carrier(out / RESULT_FILE, scene / "truth.jsonl")
    click.echo(f"Among {settings.people} simulated people: {summaries['phone1']}")
    click.echo(f"The lock was on the true carrier in {right:.0%} of its frames.")
    click.echo(f"Watch {out / VIDEO_FILE}")
