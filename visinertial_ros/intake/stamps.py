"""Stands the time of arrival in for stamps that are zero or stuck."""

import numpy as np

from visinertial_ros.inertial.checks import MAX_RATE_HZ
from visinertial_ros.inertial.samples import ImuSamples

STUCK_FRAMES = 3  # one repeat is a duplicate
MEMORY_SAMPLES = 10
# Shares of recent steps in which a phone's clock stood still. Sending everything twice gives 0.5.
STUCK_SHARE, RECOVERED_SHARE = 0.75, 0.3
BURST_GAP_S = 0.005  # samples of one batch arrive closer together than this
MIN_SPREAD_S = 0.1  # averages out the jitter of delivery
MAX_SPREAD_S = 2.5  # a longer wait was a pause, not a batch
MAX_HELD_SAMPLES = round(MAX_RATE_HZ * MAX_SPREAD_S)


class FrameClock:
    """The time of each frame.

    Attributes:
        stuck: Whether arrival times are in use.
    """

    def __init__(self) -> None:
        self.stuck = False
        self._stamp_s, self._repeats = -np.inf, 0

    def time_of(self, stamp_s: float, arrival_s: float | None) -> float:
        self._repeats = self._repeats + 1 if stamp_s == self._stamp_s else 0
        self._stamp_s = stamp_s
        self.stuck = arrival_s is not None and self._repeats >= STUCK_FRAMES
        return arrival_s if arrival_s is not None and self.stuck else stamp_s


class SampleClock:
    """The times of a phone's samples. Those of a batch are spread over the wait for it.

    Attributes:
        stuck: Whether arrival times are in use.
    """

    def __init__(self) -> None:
        self.stuck = False
        self._stamp_s, self._still_share = -np.inf, 0.0
        self._held: list[np.ndarray] = []
        self._arrival_s = self._spread_until_s = -np.inf

    def timed(self, samples: ImuSamples, arrival_s: float | None) -> ImuSamples:
        """The samples as they are; or, while their stamps are stuck, the batch before them."""
        if arrival_s is None:
            return samples
        for stamp_s in samples.t.tolist():
            still = abs(stamp_s - self._stamp_s) < 1 / MAX_RATE_HZ
            self._still_share += (still - self._still_share) / MEMORY_SAMPLES
            self._stamp_s = stamp_s
        self.stuck = self._still_share > (RECOVERED_SHARE if self.stuck else STUCK_SHARE)
        if not self.stuck:
            self._held.clear()
            return samples[samples.t != 0]  # zeros that come before `stuck` would seem a long gap
        ready = self._spread() if self._batch_ended(arrival_s) else samples[:0]
        self._held.append(samples.rows)
        self._arrival_s = arrival_s
        return ready

    def _batch_ended(self, arrival_s: float) -> bool:
        long_enough = abs(self._arrival_s - self._spread_until_s) >= MIN_SPREAD_S
        paused = abs(arrival_s - self._arrival_s) > BURST_GAP_S
        return bool(self._held) and long_enough and (paused or len(self._held) > MAX_HELD_SAMPLES)

    def _spread(self) -> ImuSamples:
        rows, start_s, end_s = np.vstack(self._held), self._spread_until_s, self._arrival_s
        self._held, self._spread_until_s = [], end_s
        if not 0 < end_s - start_s < MAX_SPREAD_S:
            return ImuSamples.from_rows(rows[:0])
        rows[:, 0] = np.linspace(start_s, end_s, len(rows) + 1)[1:]
        return ImuSamples.from_rows(rows)
