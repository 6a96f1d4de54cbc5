"""`visinertial evaluate recordings` and `visinertial train fine-tune`."""

import os
from pathlib import Path
from typing import Any

import click

from visinertial_ros.cli.locate import localizer_options, take_settings
from visinertial_ros.cli.options import out_option

_folder_argument = click.argument(
    "folder", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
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
@_folder_argument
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
