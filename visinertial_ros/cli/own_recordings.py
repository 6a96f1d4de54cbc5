"""`visinertial evaluate recordings`, `train fine-tune` and `evaluate fine-tuning`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from visinertial_ros.cli.locate import localizer_options, take_settings
from visinertial_ros.cli.options import optional_data_option, out_option, seed_option

if TYPE_CHECKING:
    from visinertial_ros.training.own.fine_tuning import FineTuning

_RECORDINGS = click.Path(exists=True, file_okay=False, path_type=Path)
_detections_option = click.option(
    "--detections", metavar="NAME", help="Use this file in each recording's folder, not YOLO."
)
_jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 64),
    default=min(os.cpu_count() or 1, 4),
    help="Recordings at a time. Each takes about 1 GB.",
)


@click.command("recordings")
@click.argument("folder", type=_RECORDINGS)
@out_option("out/recordings")
@_detections_option
@_jobs_option
@localizer_options
def evaluate_recordings(folder: Path, out: Path, **options: Any) -> None:
    """Your own recordings against their labels (docs/own-recordings.md).

    FOLDER holds a folder for each. Run it again to resume.
    """
    from visinertial_ros.evaluation.recordings.scoring import SCORES_FILE, score_recordings
    from visinertial_ros.evaluation.tables import markdown

    scores = score_recordings(folder, out, settings=take_settings(options), **options)
    header = ["recording", "phone", "to lock, s", "in view, s", "locked, s", "wrong lock, s"]
    rows = (
        [name, phone, *(s if s is None else f"{s:.1f}" for s in vars(score).values())]
        for name, phones in scores.recordings.items()
        for phone, score in phones.items()
    )
    click.echo(markdown(header, rows))
    click.echo(markdown(["together", ""], scores.totals.items()))
    click.echo(f"Wrote {out / SCORES_FILE}")
    for name, reason in scores.failures.items():
        click.echo(f"{name} has no score. {reason}", err=True)
    if scores.failures:
        raise SystemExit(1)


@click.command("fine-tune")
@click.argument("folder", type=_RECORDINGS)
@out_option("out/fine-tuned")
@click.option("--held-out", type=_RECORDINGS, help="Score on these. [default: a quarter of FOLDER]")
@click.option("--epochs", type=click.IntRange(1), default=4, help="Passes over the clips.")
@optional_data_option
@seed_option
@_detections_option
@_jobs_option
@localizer_options
def fine_tune(folder: Path, out: Path, **options: Any) -> None:
    """Adapt the matcher to your own recordings (docs/own-recordings.md).

    FOLDER holds a folder for each: with labels, or showing one person only.
    """
    from visinertial_ros.training.own import fine_tuning

    result = fine_tuning.fine_tune(folder, out, settings=take_settings(options), **options)
    _show(result)
    click.echo(f"Use it with --model {result.weights}")


@click.command("fine-tuning")
@click.option(
    "--scenes", type=click.IntRange(1), default=8, help="To train on, and as many to score."
)
@optional_data_option
@seed_option
@_jobs_option
def evaluate_fine_tuning(scenes: int, data: Path | None, seed: int, jobs: int) -> None:
    """What fine-tuning gains for simulated people who wear the phone on an ankle."""
    from tempfile import TemporaryDirectory

    import numpy as np

    from visinertial_ros.evaluation.recordings.ankle import write_recordings
    from visinertial_ros.training.own import fine_tuning

    rng = np.random.default_rng(seed)
    with TemporaryDirectory() as scratch:
        ours, others = (write_recordings(Path(scratch, name), scenes, rng) for name in "ab")
        options: dict[str, Any] = {
            "held_out": others,
            "detections": "detections.jsonl",
            "data": data,
        }
        _show(fine_tuning.fine_tune(ours, scratch, seed=seed, jobs=jobs, **options))


def _show(result: "FineTuning") -> None:
    from visinertial_ros.evaluation.tables import markdown

    rows = ([name, value, result.after[name]] for name, value in result.before.items())
    click.echo(f"Trained on {result.trained_s:.0f} s. Held out: {', '.join(result.held_out)}.\n")
    click.echo(markdown(["", "before", "after"], rows))
    if result.refusal:
        raise click.ClickException(f"No weights were written, as {result.refusal}.")
