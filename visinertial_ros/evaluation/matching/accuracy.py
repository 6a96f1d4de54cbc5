"""How often each method picks the carrier, by number of people and by window."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visinertial_ros.evaluation.matching.films import Film
from visinertial_ros.evaluation.matching.methods import WINDOWS_S, Method
from visinertial_ros.evaluation.matching.trials import carriers
from visinertial_ros.evaluation.tables import interval, markdown, percentage

FEW = range(2, 6)


@dataclass(frozen=True)
class Outcomes:
    """What the trials showed.

    Attributes:
        people: (trials,) how many were in the scene.
        right: By method, (trials, windows).
    """

    people: np.ndarray
    right: dict[str, np.ndarray]


def pick_carriers(films: Iterable[Film], methods: Mapping[str, Method]) -> Outcomes:
    """Try each method on each carrier's phone, with the clocks in step."""
    people, right = [], defaultdict(list)
    for film in films:
        people += [len(film.scene.actors)] * len(carriers(film))
        for name, method in methods.items():
            pick = method(film)
            for carrier in carriers(film):
                picks = zip(pick(film.scene.actors[carrier].imu), WINDOWS_S, strict=True)
                right[name].append([film.who(track, by_s) == carrier for track, by_s in picks])
    return Outcomes(np.array(people), {name: np.array(rows) for name, rows in right.items()})


def by_window(outcomes: Outcomes) -> str:
    few = np.isin(outcomes.people, FEW)
    rows = [["chance", *[f"{np.mean(100 / outcomes.people[few]):.1f}"] * len(WINDOWS_S)]]
    rows += [[name, *map(percentage, right[few].T)] for name, right in outcomes.right.items()]
    header = [f"% right, 2-5 people, {few.sum()} trials", *(f"{w:g} s" for w in WINDOWS_S)]
    return markdown(header, rows)


def by_people(outcomes: Outcomes) -> str:
    sizes, trials = np.unique(outcomes.people, return_counts=True)
    rows = [["trials", *trials], ["chance", *(f"{100 / size:.1f}" for size in sizes)]]
    rows += [
        [name, *(percentage(right[outcomes.people == size, -1]) for size in sizes)]
        for name, right in outcomes.right.items()
    ]
    return markdown([f"% right after {WINDOWS_S[-1]:g} s", *(f"{n} people" for n in sizes)], rows)


def plot(outcomes: Outcomes, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    few, sizes = np.isin(outcomes.people, FEW), np.unique(outcomes.people)
    for name, results in outcomes.right.items():
        by_size = [results[outcomes.people == size, -1] for size in sizes]
        for axes, x, groups in ((left, WINDOWS_S, results[few].T), (right, sizes, by_size)):
            share, low, high = np.transpose([interval(group) for group in groups])
            axes.plot(x, share, marker="o", label=name)
            axes.fill_between(x, low, high, alpha=0.15)
    left.axhline(np.mean(100 / outcomes.people[few]), color="grey", ls=":", label="chance")
    right.plot(sizes, 100 / sizes, color="grey", ls=":")
    left.set(xlabel="window (s), 2-5 people", ylabel="carrier picked (%)", ylim=(0, 102))
    right.set(xlabel=f"people, after {WINDOWS_S[-1]:g} s", xticks=sizes)
    left.legend(loc="lower right", fontsize="small")
    figure.savefig(path, dpi=100)
