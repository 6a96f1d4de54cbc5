"""One phone tried on one film, and what the matcher said at each step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from visinertial_ros.evaluation.matching.films import Film
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.match import Match
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.matching.people_stream import PeopleStream
from visinertial_ros.matching.phone_matcher import PhoneMatcher
from visinertial_ros.offline.video_replay import STARTED_BY_HAND_S
from visinertial_ros.vision.sightings import Sightings

MEETING_S = 5.0


def carriers(film: Film) -> list[int]:
    """The actors who count as in view: mostly in sight, for at least half of the first seconds."""
    early = [sightings.t <= MEETING_S for sightings in film.frames]
    return np.flatnonzero((film.in_sight[early] > 0.5).mean(axis=0) >= 0.5).tolist()


@dataclass(frozen=True)
class Step:
    """The matcher's answer at one frame. `favourite` is the likeliest track, locked or not."""

    frame: int
    t: float
    match: Match
    favourite: int | None


class Screening:
    """Encodes a film's people once. Each phone is then matched as if it were the only one."""

    def __init__(
        self,
        network: MatchingNetwork,
        frames: list[Sightings],
        *,
        since_s: float = 0.0,
        until_s: float = np.inf,
    ) -> None:
        self._network, stream = network, PeopleStream(network.person)
        self._updates = [
            (index, people)
            for index, frame in enumerate(frames)
            if since_s <= frame.t <= until_s + 1e-6 and (people := stream.update(frame))
        ]

    def steps(
        self,
        imu: ImuSamples,
        *,
        offset_s: float = 0.0,
        from_files: bool = False,
        settings: LocalizerSettings | None = None,
    ) -> Iterator[Step]:
        """Five steps a second. `imu` is on the film's clock, and is stamped `offset_s` ahead.

        Samples arrive as they are taken, and the search is a live node's. `from_files`, they
        are all there from the start, and the search is as wide as `locate` makes it.
        """
        settings = settings or LocalizerSettings()
        phone = PhoneMatcher(
            self._network.phone,
            max_offset_s=STARTED_BY_HAND_S if from_files else settings.max_offset_s,
            lock_probability=settings.lock_probability,
            epoch_s=0.0 if from_files else None,
        )
        fed = 0
        for index, people in self._updates:
            t = people.sightings.t
            arrived = len(imu) if from_files else int(np.searchsorted(imu.t, t, "right"))
            if arrived > fed:
                phone.add(imu[fed:arrived].shifted(offset_s))
            fed = arrived
            phone.update(people)
            chances = dict(
                zip(
                    phone.belief.track_ids.tolist(),
                    phone.belief.probabilities.tolist(),
                    strict=True,
                )
            )
            in_view = {key: chances[key] for key in people.sightings.in_view["track_id"].tolist()}
            yield Step(
                index, t, phone.decide(in_view), max(chances, key=chances.__getitem__, default=None)
            )


def at(steps: list[Step], t: float) -> Step:
    """The last step that is not later than `t`."""
    return [step for step in steps if step.t <= t + 1e-6][-1]
