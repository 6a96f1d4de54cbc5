"""One device's samples, timed and checked."""

import numpy as np

from visinertial_ros.inertial.checks import problem_with, sample_rate_hz
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.intake.stamps import SampleClock
from visinertial_ros.odometry.screening import Screen

CHUNK_S = 0.4  # checks and odometry cost by the call, so they get this much at a time
MAX_CHUNK_BATCHES = 1000  # met if the clock stands still


class PhoneFeed:
    """Passes samples on at once, until a window of them is found to be unusable.

    Attributes:
        rate_hz: Of the latest samples.
        samples, invalid_samples: How many have come, and how many of them held NaN or infinity.
    """

    def __init__(self) -> None:
        self.clock = SampleClock()
        self.rate_hz = 0.0
        self.samples = self.invalid_samples = 0
        self._screen = Screen(problem_with)
        self._chunk: list[ImuSamples] = []
        self._all_invalid = False

    @property
    def problem(self) -> str | None:
        """Why samples are being refused, if they are."""
        return "every sample holds NaN or infinity" if self._all_invalid else self._screen.problem

    def gather(self, samples: ImuSamples) -> ImuSamples | None:
        """Add timed samples. Now and then, check what has gathered and return it."""
        self._chunk.append(samples)
        self.samples += len(samples)
        span_s = abs(samples.t[-1] - self._chunk[0].t[0])
        if span_s < CHUNK_S and len(self._chunk) < MAX_CHUNK_BATCHES:
            return None
        rows = np.vstack([batch.rows for batch in self._chunk])
        self._chunk = []
        finite = np.isfinite(rows).all(axis=1)
        self.invalid_samples += int((~finite).sum())
        self._all_invalid = not finite.any()
        self._screen.push(rows[finite])
        self.rate_hz = sample_rate_hz(rows[finite, 0])
        return ImuSamples.from_rows(rows[finite])
