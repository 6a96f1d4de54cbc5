"""One phone's stream, from when its user starts sharing until they stop."""

import hashlib

import numpy as np

from visinertial_ros.bridge.assembly import Assembler
from visinertial_ros.bridge.clock import MAX_BATCH_S, PhoneClock
from visinertial_ros.bridge.protocol import Hints, Sensor, Upload
from visinertial_ros.errors import InputError
from visinertial_ros.inertial.checks import problem_with, sample_rate_hz
from visinertial_ros.inertial.samples import ImuSamples

SETTLING_S = 1.5  # sensors start one by one, and Sensor Logger shows one message a recording
CHECK_S = 2.0  # two strides
MAX_UPLOADS_HZ = 60.0


class TooFast(InputError):
    """The phone sends more than it may."""


class Session:
    """Turns one phone's uploads into stamped samples, and knows what is wrong with them.

    `now_s` is always monotonic time, and `robot_time_s` the clock that stamps are on.

    Attributes:
        frame_id: The same for as long as the session lasts, and for no other session.
        heard_s: When the last upload came.
        first_sample_s: When the first sample went out, if one has.
        rate_hz: The sample rate over the last seconds; 0 until it is measured.
        problem: What the phone's user has to put right, or "".
    """

    def __init__(self, upload: Upload, now_s: float, max_rate_hz: float) -> None:
        self.device, self.id = upload.device, upload.session
        # Whoever knows the ids can speak for the phone, so only their hash is published.
        digest = hashlib.sha256(repr((self.device, self.id)).encode()).hexdigest()
        self.frame_id = f"phone_{digest[:8]}"
        self.heard_s = self._started_s = now_s
        self.first_sample_s: float | None = None
        self.rate_hz = 0.0
        self.problem = ""
        self.assembler = Assembler()
        self.clock = PhoneClock()
        self._max_rate_hz = max_rate_hz
        self._allowance_s = MAX_BATCH_S
        self._unchecked = np.empty((0, 7))
        self._implausible = ""

    def receive(self, upload: Upload, now_s: float, robot_time_s: float) -> ImuSamples:
        """The new samples on the robot's clock, in order."""
        self._spend_allowance(upload, now_s)
        samples = self.assembler.push(upload)
        if len(samples):
            stamps = self.clock.stamp(samples.t, robot_time_s)
            samples = ImuSamples(stamps, samples.acc, samples.gyro)[stamps > 0]
            self._check(samples)
        if len(samples) and self.first_sample_s is None:
            self.first_sample_s = now_s
        settled = now_s - self._started_s >= SETTLING_S
        self.problem = self._problem(upload.hints) if settled else ""
        return samples

    def _spend_allowance(self, upload: Upload, now_s: float) -> None:
        """A token bucket that holds one longest batch at the highest rate."""
        self._allowance_s = min(self._allowance_s + now_s - self.heard_s, MAX_BATCH_S)
        self.heard_s = now_s
        count = max(map(len, upload.readings.values()))
        cost_s = max(count / self._max_rate_hz, 1 / MAX_UPLOADS_HZ)
        if cost_s > self._allowance_s:
            self.problem = (
                f"The phone sends over {self._max_rate_hz:g} samples or {MAX_UPLOADS_HZ:g} "
                "batches a second. Set its sampling rate to 100 Hz."
            )
            raise TooFast(self.problem)
        self._allowance_s -= cost_s

    def _check(self, samples: ImuSamples) -> None:
        self._unchecked = np.vstack([self._unchecked, samples.rows])
        if len(self._unchecked) and np.ptp(self._unchecked[:, 0]) >= CHECK_S:
            recent = ImuSamples.from_rows(self._unchecked)
            self.rate_hz = sample_rate_hz(recent.t)
            problem = problem_with(recent)
            self._implausible = f"{problem[0].upper()}{problem[1:]}." if problem else ""
            self._unchecked = self._unchecked[:0]

    def _problem(self, hints: Hints) -> str:
        if not self.assembler.has_gravity:
            return hints.no_gravity
        if self.assembler.sign is None:
            return hints.no_attitude
        if self._implausible or self.assembler.has(Sensor.GYROSCOPE):
            return self._implausible
        return hints.no_gyroscope
