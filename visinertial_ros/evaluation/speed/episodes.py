"""A long day for the localizer: one group of people after another, and a fault in most."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice

from visinertial_ros.simulation.film import Film
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.simulation.signals import Rng

FILM_S, CUT_S = 29.0, 1.0
FRAME_RATE_HZ, WIDTH_PX = 15.0, 640
GROUPS = (2, 5, 3, 8, 4)  # five groups against four faults: every pairing comes up
FAULTS = ("none", "camera out", "phone out", "clock back")
OUTAGE = range(round(8 * FRAME_RATE_HZ), round(13 * FRAME_RATE_HZ))
RECOVERY_S = 19.0  # from here on, an episode shows whether the carrier was found again
PERIODS = 6  # rows of a table


@dataclass(frozen=True)
class Episode:
    """A film, whose first actor has the phone.

    Attributes:
        behind_s: How far the stamps have been set back by now, as a looping bag sets them.
        blind, deaf: The frames during which the camera and the phone send nothing.
    """

    film: Film
    behind_s: float
    blind: range
    deaf: range


def periods(minutes: float, rng: Rng) -> Iterator[list[Episode]]:
    """`PERIODS` runs of episodes, which last `minutes` together."""
    episodes = _episodes([_film(people, rng) for people in GROUPS])
    count = max(1, round(60 * minutes / (FILM_S + CUT_S) / PERIODS))
    return (list(islice(episodes, count)) for _ in range(PERIODS))


def _film(people: int, rng: Rng) -> Film:
    settings = SceneSettings(
        people=people, seconds=FILM_S, frame_rate_hz=FRAME_RATE_HZ, width_px=WIDTH_PX
    )
    return Film(settings, rng)


def _episodes(films: list[Film]) -> Iterator[Episode]:
    behind_s = 0.0
    for film, fault in zip(cycle(films), cycle(FAULTS)):
        behind_s += (fault == "clock back") * len(FAULTS) * (FILM_S + CUT_S)
        blind, deaf = (
            OUTAGE if fault == f"{part} out" else range(0) for part in ("camera", "phone")
        )
        yield Episode(film, behind_s, blind, deaf)
