"""The phone's clock, mapped onto the robot's."""

import math

import numpy as np

from visinertial_ros.inertial.resampling import GAP_PATIENCE_S

MAX_DRIFT = 500e-6  # the fastest that NTP slews a clock; crystals differ by a tenth of it
MAX_BATCH_S = 10.0  # a sample this much older than the rest of its batch is a stale one
LATE_S = 0.25  # more than Wi-Fi adds to every batch in a row, power saving included
LATE_PATIENCE_S = 10.0  # congestion passes; batches that stay late mean the clock was set back
TOO_LATE_PATIENCE_S = 1.0  # longer than a stalled connection takes to deliver its backlog
SAME_SAMPLE_S = GAP_PATIENCE_S * MAX_DRIFT  # how far drift can move a sample that is sent again


class PhoneClock:
    """Stamps samples with the phone's own spacing, and never later than they arrived.

    A batch's lag, its arrival minus its newest time, is the clocks' offset plus a delay that is
    never negative. So the offset is the smallest lag, let rise as fast as clocks drift apart.

    Attributes:
        jumps: How often the offset had to be found anew.
    """

    def __init__(self) -> None:
        self.jumps = 0
        self._offset_s = math.inf
        self._arrival_s = -math.inf
        self._late_since_s = math.inf
        self._least_late_lag_s = math.inf
        self._stamped: list[tuple[float, float]] = []

    def stamp(self, t: np.ndarray, arrival_s: float) -> np.ndarray:
        """Robot times for a batch's (N,) phone times; NaN for repeated and outdated samples."""
        lag_s = arrival_s - float(t.max())
        self._follow(lag_s, arrival_s)
        stamps = np.minimum(t + self._offset_s, arrival_s)
        usable = (t >= t.max() - MAX_BATCH_S) & (lag_s - self._offset_s <= GAP_PATIENCE_S)
        usable &= self._is_new(stamps)
        if usable.any():
            self._stamped.append((stamps[usable].min(), stamps[usable].max()))
        return np.where(usable, stamps, np.nan)

    def _follow(self, lag_s: float, arrival_s: float) -> None:
        if arrival_s < self._arrival_s:  # the robot's clock went back, as a looping bag's does
            self.jumps += 1
            self._offset_s = math.inf
            self._stamped.clear()
        else:
            self._offset_s += MAX_DRIFT * (arrival_s - self._arrival_s)
        self._arrival_s = arrival_s
        self._offset_s = min(self._offset_s, lag_s)
        if lag_s - self._offset_s <= LATE_S:
            self._late_since_s = self._least_late_lag_s = math.inf
            return
        self._late_since_s = min(self._late_since_s, arrival_s)
        self._least_late_lag_s = min(self._least_late_lag_s, lag_s)
        too_late = self._least_late_lag_s - self._offset_s > GAP_PATIENCE_S
        if arrival_s - self._late_since_s >= (TOO_LATE_PATIENCE_S if too_late else LATE_PATIENCE_S):
            self.jumps += 1
            self._offset_s = self._least_late_lag_s
            self._late_since_s = self._least_late_lag_s = math.inf

    def _is_new(self, stamps: np.ndarray) -> np.ndarray:
        """Which stamps lie in a stretch that has no samples yet, and that is still waited for."""
        horizon_s = max((end for _, end in self._stamped), default=-math.inf) - GAP_PATIENCE_S
        self._stamped = [span for span in self._stamped if span[1] >= horizon_s]
        starts, ends = np.reshape(self._stamped, (-1, 2)).T[:, :, None]
        taken = (starts - SAME_SAMPLE_S <= stamps) & (stamps <= ends + SAME_SAMPLE_S)
        return (stamps > horizon_s) & ~taken.any(axis=0)
