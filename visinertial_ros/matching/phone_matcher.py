"""Compares one phone with everybody in view, at every clock offset."""

import numpy as np

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.belief import Belief
from visinertial_ros.matching.epoch import Epoch
from visinertial_ros.matching.evidence import SUMS, log_ratio
from visinertial_ros.matching.match import NO_IMU, Lock, Match
from visinertial_ros.matching.network import PhoneEncoder
from visinertial_ros.matching.people_stream import KEPT_TICKS, EncodedPeople, by_track
from visinertial_ros.matching.phone_stream import PhoneStream
from visinertial_ros.ticks import TICK_RATE_HZ

ANGLE_MEMORY_S = 8.0  # the length of a training clip; a turning robot changes the heading too
SILENCE_TICKS = 40  # longer than the wait for an app that posts once a second


class PhoneMatcher:
    """One phone's stream, belief and lock.

    Args:
        max_offset_s: How far around the epoch the clock offset is searched.
        epoch_s: The phone's clock minus the camera's, roughly. None finds it from arrivals.
    """

    def __init__(
        self,
        encoder: PhoneEncoder,
        *,
        max_offset_s: float,
        lock_probability: float,
        epoch_s: float | None = None,
    ) -> None:
        self._stream = PhoneStream(encoder)
        self._max_offset_s, self._lock_probability = max_offset_s, lock_probability
        self._epoch = Epoch() if epoch_s is None else None
        self._epoch_tick = round((epoch_s or 0.0) * TICK_RATE_HZ)
        self._compared_until = 0  # the phone's end tick at the last update
        self._restarts = 0
        self.release()

    def release(self) -> None:
        """Forget who carries the phone."""
        self.belief = Belief(self._max_offset_s)
        self._lock = Lock(self._lock_probability)
        self._offset_tick = 0.0
        self._heard = self._still = False
        self._sums = np.empty((0, SUMS, len(self.belief.offsets)), "f4")
        self._summed_ids = np.empty(0, int)

    def add(self, samples: ImuSamples) -> None:
        self._stream.add(samples)

    def update(self, people: EncodedPeople, plausibility: np.ndarray | None = None) -> None:
        """Gather the evidence of every pair of ticks that has become complete."""
        newest_t = self._stream.encode()
        if (
            self._epoch
            and newest_t is not None
            and self._epoch.update(people.sightings.t, newest_t)
        ):
            self._epoch_tick = round(self._epoch.offset_s * TICK_RATE_HZ)
            self.belief = Belief(self._max_offset_s)
        if self._restarts != self._stream.restarts:
            self._restarts, self._sums = self._stream.restarts, np.zeros_like(self._sums)
        if plausibility is None:
            plausibility = np.ones(len(people.sightings.people))
        self.belief.follow(people.sightings, len(people.new_ticks) / TICK_RATE_HZ, plausibility)
        self.belief.weigh(self._evidence(people))
        self._offset_tick = self._epoch_tick + self.belief.offset_ticks
        now = people.new_ticks.stop + round(self._offset_tick)
        heard, _, still = self._stream.window(range(now - SILENCE_TICKS, now))
        self._heard, self._still = bool(heard.any()), bool(still[heard][-1:].any())

    def decide(self, in_view: dict[int, float]) -> Match:
        if not self._heard:
            self._lock.interrupt()
            return NO_IMU
        return self._lock.decide(in_view, self._offset_tick / TICK_RATE_HZ, phone_still=self._still)

    def _evidence(self, people: EncodedPeople) -> np.ndarray:
        """(N, O) what the new pairs of ticks add to the evidence of the earlier ones."""
        track_ids = people.sightings.people["track_id"]
        before = by_track(self._sums, self._summed_ids, track_ids)
        before[:, 0] = 0  # only what tells the angles is kept
        before *= np.exp(-len(people.new_ticks) / TICK_RATE_HZ / ANGLE_MEMORY_S)
        self._sums, self._summed_ids = before + self._new_sums(people), track_ids
        return log_ratio(self._sums.swapaxes(0, 1)) - log_ratio(before.swapaxes(0, 1))

    def _new_sums(self, people: EncodedPeople) -> np.ndarray:
        """(N, SUMS, O). A person's tick meets each phone tick once, whichever comes later."""
        offsets = self.belief.offsets
        sums = np.zeros((people.keys.shape[1], SUMS, len(offsets)), "f4")
        if self._stream.end_tick is None:
            return sums
        ticks = range(people.new_ticks.stop - KEPT_TICKS, people.new_ticks.stop)
        # The phone's ticks are counted from `origin`, so that row r meets r, r + 1, ... r + O - 1.
        origin = ticks.start + self._epoch_tick + int(offsets[0])
        _, keys, still = self._stream.window(range(origin, origin + KEPT_TICKS + len(offsets)))
        old_end, end = self._compared_until - origin, self._stream.end_tick - origin
        for row, tick in enumerate(ticks):
            first = row if tick in people.new_ticks else max(row, old_end)
            last = min(row + len(offsets), end)
            if first < last:
                added = np.tensordot(people.keys[row], keys[first:last].T, 1)
                if still[first:last].any():
                    # A still phone rules out people who walk, but it points at nobody.
                    ruled_out = np.minimum(added[:, 0], 0) * ~people.still[row, :, None]
                    added *= ~still[first:last]
                    added[:, 0] += ruled_out * still[first:last]
                sums[..., first - row : last - row] += added
        self._compared_until = self._stream.end_tick
        return sums
