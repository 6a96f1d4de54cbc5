"""Who carries one phone: a probability for each person and clock offset, and for "nobody here".

A true match keeps one offset while a chance match drifts, so evidence is gathered per offset.
Every way in which a stranger could gain probability takes evidence: time alone never locks.
"""

import numpy as np

from visinertial_ros.matching.people_stream import by_track
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.vision.sightings import IN_VIEW_S, Sightings

# The prior of the clock offset: often about none, usually within a second, else anywhere.
OFFSET_PRIOR = ((0.1, 0.45), (1.0, 0.45), (np.inf, 0.1))  # (at most this many seconds, share)
OFFSET_DRIFT_PER_S = 0.004  # to each neighbouring tick; follows 200 ppm, twice a poor crystal's

ENCOUNTER_MEMORY_S = 30.0  # the more people were met lately, the less likely each one is
SECOND_CHANCE = 0.02  # of a newcomer's odds stay with a rejected track: its id may have swapped
MIN_DOUBT = 3e-4  # certainty is capped, so that a second of contrary evidence ends a lock
SWAPS_PER_S = 0.4  # between people who look alike, while they overlap fully
SLIPS_PER_S = 0.03  # of a hidden track, off its person


class Belief:
    """A hidden Markov model, updated in turns by `follow` and `weigh`.

    Attributes:
        offsets: (O,) ticks by which the phone's clock may be ahead of the camera's.
        track_ids: (N,) in the order of `probabilities`.
    """

    def __init__(self, max_offset_s: float) -> None:
        reach = round(max_offset_s * TICK_RATE_HZ)
        self.offsets = np.arange(-reach, reach + 1)
        within = [np.abs(self.offsets) <= limit_s * TICK_RATE_HZ for limit_s, _ in OFFSET_PRIOR]
        self._prior = sum(
            share * mask / mask.sum() for mask, (_, share) in zip(within, OFFSET_PRIOR, strict=True)
        ) * np.ones(len(self.offsets))
        self._nobody = self._prior.copy()
        self._people = np.empty((0, len(self.offsets)))
        self.track_ids = np.empty(0, int)
        self._met = 0.0

    @property
    def probabilities(self) -> np.ndarray:
        """(N,) that each person is the carrier. The rest is for nobody in view."""
        return self._people.sum(axis=1)

    @property
    def offset_ticks(self) -> float:
        """The most likely clock offset, refined by its two neighbours."""
        by_offset = self._nobody + self._people.sum(axis=0)
        near = np.abs(self.offsets - self.offsets[by_offset.argmax()]) <= 1
        return float(np.average(self.offsets[near], weights=by_offset[near]))

    def follow(self, sightings: Sightings, elapsed_s: float, plausibility: np.ndarray) -> None:
        """Let people come, go, hide and be confused with each other.

        Args:
            plausibility: (N,) from 0 to 1; lowers the prior of people who are in an unlikely place.
        """
        track_ids = sightings.people["track_id"]
        same = track_ids[:, None] == self.track_ids
        new = ~same.any(axis=1)
        self._nobody += self._people[~same.any(axis=0)].sum(axis=0)
        people = by_track(self._people, self.track_ids, track_ids)

        self._met = self._met * np.exp(-elapsed_s / ENCOUNTER_MEMORY_S) + new.sum()
        odds = plausibility * np.where(new, 1, SECOND_CHANCE) / max(self._met, len(track_ids), 2)
        people = np.maximum(people, np.outer(odds, self._nobody))

        swaps = sightings.swap_risk * SWAPS_PER_S * elapsed_s
        swaps /= np.maximum(2 * swaps.sum(axis=1, keepdims=True), 1)
        slips = (sightings.people["unseen_s"] > IN_VIEW_S) * SLIPS_PER_S * elapsed_s
        self._nobody += slips @ people
        people = people * (1 - swaps.sum(axis=1) - slips)[:, None] + swaps.T @ people

        drift = np.diff(people, axis=1) * OFFSET_DRIFT_PER_S * elapsed_s
        people[:, :-1] += drift
        people[:, 1:] -= drift
        self._people, self.track_ids = people, track_ids

    def weigh(self, evidence: np.ndarray) -> None:
        """Take in (N, O) log-likelihood ratios of "carries it" against "a stranger"."""
        self._people *= np.exp(evidence.clip(-30, 30))
        total = self._people.sum() + self._nobody.sum()
        self._people /= total
        self._nobody /= total
        if (lacking := MIN_DOUBT - self._nobody.sum()) > 0:
            # The offset that was learnt stays known, to find the same person again sooner.
            self._nobody += lacking * (0.9 * self._people.sum(axis=0) + 0.1 * self._prior)
            self._people *= 1 - lacking
