"""What the report needs to know of a run, in memory that does not grow with its length."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localization
from visinertial_ros.matching.match import Match
from visinertial_ros.offline.replay import Step

T = TypeVar("T")

TIMELINE_POINTS = 900  # one for each pixel of a chart
KEY_FRAMES = 5
FIRST_KEY_FRAME_S = 1.0  # before it, nobody has a probability worth showing
MAX_LOCK_FRAMES = 4
BEFORE_S, AFTER_S = 6.0, 2.0  # of an excerpt, around its moment: some fifteen steps
HEARD_S = 140.0  # logs are fed ahead by the clock search, which reaches a minute either way


class Thinned(Generic[T]):
    """At most `most` items, evenly spread over however long they keep coming."""

    def __init__(self, most: int, interval_s: float) -> None:
        self._most, self._interval_s = most, interval_s
        self.items: list[tuple[float, T]] = []

    def add(self, t: float, item: T) -> None:
        if self.items and t - self.items[-1][0] < self._interval_s - 1e-3:
            return
        self.items.append((t, item))
        if len(self.items) > self._most:
            self.items, self._interval_s = self.items[::2], 2 * self._interval_s


@dataclass
class Excerpt:
    """The seconds around a phone's first lock, or else around the nearest it came to one.

    Attributes:
        t, match: That moment, from the first frame, and the answer then.
        offset_s: The phone's clock minus the camera's; rough, if there was no lock.
        frames: Those before and after it.
        imu: The samples that may go with them.
    """

    t: float
    match: Match
    offset_s: float
    frames: list[tuple[float, Localization]]
    imu: list[ImuSamples]

    @property
    def track_id(self) -> int:
        return max(self.match.probabilities, key=self.match.probabilities.__getitem__)

    @property
    def samples(self) -> ImuSamples:
        return ImuSamples.from_rows(np.vstack([np.empty((0, 7)), *(s.rows for s in self.imu)]))


class History:
    """Fed every step of a run. Nothing is drawn or converted until the report asks.

    Attributes:
        last: The newest step.
    """

    last: Step

    def __init__(self) -> None:
        self.timeline: Thinned[Localization] = Thinned(TIMELINE_POINTS, 0.1)
        self.key_frames: Thinned[Step] = Thinned(KEY_FRAMES, 1.0)
        self.lock_frames: dict[str, Step] = {}
        self.excerpts: dict[str, Excerpt] = {}
        self._frames: deque[tuple[float, Localization]] = deque()
        self._heard: dict[str, deque[tuple[float, ImuSamples]]] = defaultdict(deque)

    def add(self, step: Step) -> None:
        self.last = step
        self.timeline.add(step.t, step.localization)
        if step.t >= FIRST_KEY_FRAME_S:
            self.key_frames.add(step.t, step)
        _remember(self._frames, step.t, step.localization, BEFORE_S + AFTER_S)
        for phone, samples in step.heard:
            _remember(self._heard[phone], step.t, samples, HEARD_S)
        for phone, match in step.localization.matches.items():
            if match.track_id is not None and len(self.lock_frames) < MAX_LOCK_FRAMES:
                self.lock_frames.setdefault(phone, step)
            self._follow(phone, match, step)

    def _follow(self, phone: str, match: Match, step: Step) -> None:
        excerpt = self.excerpts.get(phone)
        if match.probabilities and (excerpt is None or _tells_more(match, excerpt.match)):
            offset_s = step.rough_offsets_s[phone] if match.offset_s is None else match.offset_s
            excerpt = self.excerpts[phone] = Excerpt(step.t, match, offset_s, [], [])
        if excerpt and step.t <= max(excerpt.t, BEFORE_S) + AFTER_S:
            excerpt.frames = list(self._frames)
            excerpt.imu = [samples for _, samples in self._heard[phone]]


def _tells_more(match: Match, kept: Match) -> bool:
    """A lock does, if none was kept; without one, a higher probability does."""
    if kept.track_id is not None:
        return False
    return match.track_id is not None or match.probability > kept.probability


def _remember(recent: deque[tuple[float, T]], t: float, item: T, span_s: float) -> None:
    recent.append((t, item))
    while recent[0][0] < t - span_s:
        recent.popleft()
