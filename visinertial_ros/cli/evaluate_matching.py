"""`visinertial evaluate`: the tables on finding the carrier."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from visinertial_ros.cli.options import EXISTING, FOLDER, data_option, out_option, seed_option

if TYPE_CHECKING:
    from visinertial_ros.evaluation.matching.films import Studio
    from visinertial_ros.matching.network import MatchingNetwork
    from visinertial_ros.simulation.signals import Rng


def table_command(measure: Callable[..., str]) -> click.Command:
    """A command that prints and saves the Markdown of `measure(studio, network, rng, folder)`."""

    @data_option
    @out_option("out/evaluation")
    @seed_option
    @click.option("--model", type=EXISTING, help="Matcher weights, if not the shipped ones.")
    @click.option(
        "--split",
        type=click.Choice(["test", "held-out"]),
        default="test",
        help="Tune on held-out only.",
    )
    @click.option("--films", type=FOLDER, help="Keep tracked scenes here, for the next table.")
    @wraps(measure)
    def command(
        data: Path,
        out: Path,
        seed: int,
        model: Path | None,
        split: str,
        films: Path | None,
        **more: Any,
    ) -> None:
        import numpy as np

        from visinertial_ros.evaluation.matching.films import Studio
        from visinertial_ros.matching.network import MatchingNetwork
        from visinertial_ros.recordings.output import staged
        from visinertial_ros.threads import use_one_thread_per_library

        use_one_thread_per_library()
        studio = Studio(data, split=split, seed=seed, keep=films)
        with staged(out) as scratch:
            text = measure(
                studio, MatchingNetwork.load(model), np.random.default_rng(seed), scratch, **more
            )
            (scratch / f"{measure.__name__}.md").write_text(text, encoding="utf-8")
        click.echo(text)

    return click.command()(command)


@table_command
def accuracy(studio: "Studio", network: "MatchingNetwork", rng: "Rng", folder: Path) -> str:
    """Ours and the baselines, by number of people and by window."""
    from itertools import chain

    from visinertial_ros.evaluation.matching import accuracy, methods
    from visinertial_ros.evaluation.matching.cross_modal import BobPredictor, cross_modal
    from visinertial_ros.evaluation.matching.films import FIXED, TEN
    from visinertial_ros.evaluation.matching.published import FilmedSuperpixels, published
    from visinertial_ros.published.network import PublishedNetwork

    contenders = {
        "correlation": methods.correlation,
        "cross-modal": cross_modal(BobPredictor.load()),
        "published": published(PublishedNetwork.load(), FilmedSuperpixels(studio.keep)),
        "ours": methods.ours(network),
    }
    outcomes = accuracy.pick_carriers(chain(studio.films(FIXED), studio.films(TEN)), contenders)
    accuracy.plot(outcomes, folder / "accuracy.png")
    return f"{accuracy.by_window(outcomes)}\n{accuracy.by_people(outcomes)}"


@table_command
def conditions(studio: "Studio", network: "MatchingNetwork", rng: "Rng", folder: Path) -> str:
    """Clock offsets, a moving camera, poor phones and crowds."""
    from visinertial_ros.evaluation.matching.conditions import conditions_table

    return conditions_table(studio, network, rng)


@table_command
def locks(studio: "Studio", network: "MatchingNetwork", rng: "Rng", folder: Path) -> str:
    """Time to lock, false locks, and the calibration of `probability`."""
    from visinertial_ros.evaluation.matching.locks import measure_locks, plot, tables

    measured = measure_locks(studio, network, rng)
    plot(measured, folder / "locks.png")
    return tables(measured)


@table_command
def gestures(studio: "Studio", network: "MatchingNetwork", rng: "Rng", folder: Path) -> str:
    """UTD-MHAD: real skeletons with a real IMU."""
    from visinertial_ros.evaluation.matching.gestures import gestures_table

    return gestures_table(studio.data, network, rng)


@table_command
def derived(studio: "Studio", network: "MatchingNetwork", rng: "Rng", folder: Path) -> str:
    """Real video, with an IMU derived from a labelled person's motion."""
    from visinertial_ros.evaluation.matching.derived import derived_table

    return derived_table(studio, network)


COMMANDS = (accuracy, conditions, locks, gestures, derived)
