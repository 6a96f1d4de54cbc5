"""Locks over whole encounters: how soon, how often wrong, and what `probability` is worth."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from visinertial_ros.evaluation.matching.films import FIXED, Film, Studio
from visinertial_ros.evaluation.matching.trials import MEETING_S, Screening, Step, carriers
from visinertial_ros.evaluation.tables import markdown, percentage
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.recordings.video import Video
from visinertial_ros.simulation.real_walks import Walk, load_walks, walk_actors
from visinertial_ros.simulation.signals import RATE_HZ, Rng

ENCOUNTER_S = 20.0
STRANGERS_PER_SCENE, STRANGERS_PER_VIDEO = 6, 80
PROBABILITY_BINS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 1.0)


@dataclass
class Locks:
    """What the trials showed.

    Attributes:
        waits_s: By condition, each trial's time to its first right lock; infinite without one.
        wrong: By condition, whether each locked frame was on somebody else.
        held: By condition, whether each later frame with the carrier in sight was locked.
        false_locks: By condition, whether each encounter with a stranger's phone locked.
        claims: The probability of the likeliest person, and whether they were the carrier.
    """

    waits_s: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    wrong: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    held: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    false_locks: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    offset_errors_s: list[float] = field(default_factory=list)
    claims: list[tuple[float, bool]] = field(default_factory=list)

    def add_carrier(self, condition: str, film: Film, carrier: int, steps: list[Step]) -> None:
        locked = [step for step in steps if step.match.track_id is not None]
        right = [film.who(step.match.track_id, step.t) == carrier for step in locked]
        wait_s = min((s.t for s, ok in zip(locked, right, strict=True) if ok), default=np.inf)
        self.waits_s[condition].append(wait_s)
        self.wrong[condition] += [not ok for ok in right]
        seen = [s for s in steps if s.t >= wait_s and film.in_sight[s.frame, carrier] > 0.5]
        self.held[condition] += [step.match.track_id is not None for step in seen]

    def add_claims(self, film: Film, carrier: int | None, steps: list[Step]) -> None:
        for step in steps[4::5]:
            chances = step.match.probabilities
            best = max(chances, key=chances.__getitem__, default=None)
            self.claims.append((step.match.probability, film.who(best, step.t) == carrier))

    def add_stranger(self, condition: str, screening: Screening, imu: ImuSamples) -> list[Step]:
        """Try a phone whose carrier is absent, both with a node's search and with `locate`'s."""
        for search, from_files in (("files, ±30 s", True), ("live", False)):
            steps = list(screening.steps(imu, from_files=from_files))
            locked = any(step.match.track_id is not None for step in steps)
            self.false_locks[f"{condition}; {search}"].append(locked)
        return steps


def measure_locks(studio: Studio, network: MatchingNetwork, rng: Rng) -> Locks:
    locks, walks = Locks(), load_walks(studio.data, studio.split)
    for film in studio.films(FIXED):
        screening = Screening(network, film.frames)
        for carrier in carriers(film):
            imu, offset_s = film.scene.actors[carrier].imu, rng.uniform(-1, 1)
            locks.add_carrier("live, clocks in step", film, carrier, list(screening.steps(imu)))
            steps = list(screening.steps(imu, offset_s=offset_s))
            locks.add_carrier("live, offset within ±1 s", film, carrier, steps)
            locks.add_claims(film, carrier, steps)
            if (found_s := steps[-1].match.offset_s) is not None:
                locks.offset_errors_s.append(abs(found_s - offset_s))
        used = {actor.source.partition(" ")[0] for actor in film.scene.actors}
        others = [walk for walk in walks if walk.recording.row["file"] not in used]
        # The scenes' few people at another time are the hardest strangers there can be.
        doubles = strangers_phones(
            [walk for walk in others if walk.has_truth], STRANGERS_PER_SCENE, rng
        )
        for index, imu in enumerate(doubles):
            steps = locks.add_stranger("rendered, the same few people's phones", screening, imu)
            if index < len(carriers(film)):  # as many absent as present, which the prior assumes
                locks.add_claims(film, None, steps)
        for imu in strangers_phones(
            [walk for walk in others if not walk.has_truth], STRANGERS_PER_SCENE, rng
        ):
            locks.add_stranger("rendered, other people's phones", screening, imu)
    for path in sorted((studio.data / "video").glob("*.mp4")):
        with Video(path) as video:
            frames = studio.track(video, path.stem)
        starts_s = np.arange(0, max(frames[-1].t - ENCOUNTER_S, 0) + 0.1, ENCOUNTER_S)
        screenings = [
            Screening(network, frames, since_s=s, until_s=s + ENCOUNTER_S) for s in starts_s
        ]
        for index, imu in enumerate(strangers_phones(walks, STRANGERS_PER_VIDEO, rng)):
            part = index % len(starts_s)
            locks.add_stranger("real videos", screenings[part], imu.shifted(starts_s[part]))
    return locks


def strangers_phones(walks: list[Walk], count: int, rng: Rng) -> list[ImuSamples]:
    """Real recordings of one encounter's length; none if there are no walks."""
    actors = walk_actors(walks, round(ENCOUNTER_S * RATE_HZ), rng, apart_s=2)
    return [actor.imu for actor in islice(actors, count if walks else 0)]


def tables(locks: Locks) -> str:
    present = [
        [
            condition,
            len(waits_s),
            f"{np.median(waits_s):.1f}",
            percentage(np.less_equal(waits_s, MEETING_S).tolist()),
            f"{100 * np.mean(locks.wrong[condition]):.2f}",
            f"{100 * np.mean(locks.held[condition]):.0f}",
        ]
        for condition, waits_s in locks.waits_s.items()
    ]
    absent = [
        [condition, len(outcomes), sum(outcomes), percentage(outcomes)]
        for condition, outcomes in sorted(locks.false_locks.items())
    ]
    calibration = [
        [f"{low:g}–{high:g}", len(right), f"{100 * stated:.1f}", percentage(right)]
        for low, high, stated, right in _binned(locks.claims)
    ]
    present_header = ["carrier present", "trials", "median lock (s)", "% locked by 5 s"]
    return "\n".join(
        [
            markdown([*present_header, "% of locked frames wrong", "% held in sight"], present),
            f"Median error of the clock offset: {1000 * np.median(locks.offset_errors_s):.0f} ms\n",
            markdown(["carrier absent", "encounters", "locks", "% locked"], absent),
            markdown(["`probability`", "claims", "% stated", "% right"], calibration),
        ]
    )


def _binned(claims: list[tuple[float, bool]]) -> Iterator[tuple[float, float, float, list[bool]]]:
    stated, right = np.transpose(claims)
    for low, high in pairwise(PROBABILITY_BINS):
        if (within := (stated > low) & (stated <= high)).any():
            yield low, high, stated[within].mean(), (right[within] > 0).tolist()


def plot(locks: Locks, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for condition, waits_s in locks.waits_s.items():
        left.ecdf(np.minimum(waits_s, ENCOUNTER_S), label=condition)
    left.set(xlabel="time to lock (s)", ylabel="share of carriers", xlim=(0, 10))
    left.legend(loc="lower right")
    stated, found = zip(*((p, np.mean(r)) for _, _, p, r in _binned(locks.claims)), strict=True)
    right.plot([0, 1], [0, 1], color="grey", ls=":")
    right.plot(stated, found, marker="o")
    right.set(xlabel="stated probability", ylabel="share that was right")
    figure.savefig(path, dpi=100)
