"""Carries a person's position on by their phone's odometry when the camera loses them.

While they are locked, their steps are seen twice: by the camera, and by the phone in axes of its
own. Comparing the two gives the phone's heading and the person's stride. Level vectors are x + iy.
"""

import cmath
import math
from bisect import bisect_left
from collections import deque
from collections.abc import Collection
from operator import attrgetter

import numpy as np
from scipy.special import i0e, i1e

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.odometry.calibration import StrideCalibration
from visinertial_ros.odometry.pedestrian import PedestrianOdometry
from visinertial_ros.odometry.reckoning import OdometryUpdate
from visinertial_ros.positioning.place import Place

KEPT_UPDATES = 2400  # four minutes: samples may run two ahead of the frames
MAX_COAST_S = 2.5  # odometry is 0.7 s behind the samples, and those may come a second late
STRETCH_S = 1.0
HEADING_MEMORY_S = 20.0  # gyroscopes drift, and a phone shifts in the hand
STRIDE_STRETCH_M = 4.0
# Chosen on training walks, so that errors match the variances.
STRETCH_SIGMA_M = 0.2  # per axis, between what camera and phone make of one stretch
CAMERA_SCALE_SIGMA = 0.05
MAX_SIGMA_M = 5.0  # a vaguer prediction is none
HEIGHT_SIGMA_M = 0.2
VELOCITY_SIGMA_MPS = 0.4
PLAUSIBLE_SIGMAS = 2.0
# Odds of 8 to 1 are less than the lowest `lock_probability` asks, so position alone never locks.
MIN_PLAUSIBILITY = 0.125


class Predictor:
    """One phone's odometry, tied to where its carrier was seen.

    Attributes:
        stride: What the camera has shown of this person's.
    """

    def __init__(self, horizon_s: float) -> None:
        self._horizon_s = horizon_s
        self._odometry = PedestrianOdometry()
        self._updates: deque[OdometryUpdate] = deque(maxlen=KEPT_UPDATES)
        self.release()

    def release(self) -> None:
        """Forget the carrier."""
        self.stride = StrideCalibration()
        self.lose_bearings()

    def lose_bearings(self) -> None:
        """Forget where they were: the world's frame or the camera's clock has changed."""
        self._last: tuple[float, float, Place] | None = None  # camera's time, phone's, place
        self._marks: deque[tuple[float, complex]] = deque(maxlen=10)  # phone's time, place
        self._agreement_m2 = 0j  # the sum of seen × conj(felt) over stretches
        self._felt_m = self._seen_m = 0.0

    def add(self, samples: ImuSamples) -> None:
        for update in self._odometry.push(samples):
            if self._updates and not 0 < update.t - self._updates[-1].t < MAX_COAST_S:
                self._updates.clear()  # the phone may have turned unheard
                self.lose_bearings()
            self._updates.append(update)

    def saw(self, t: float, offset_s: float, place: Place) -> None:
        """The carrier is at `place`. `offset_s` is the phone's clock minus the camera's."""
        phone_t = t + offset_s
        if self._last and t - self._last[0] > STRETCH_S / 2:
            self._marks.clear()
        self._last = t, phone_t, place
        if not self._marks or phone_t - self._marks[-1][0] >= STRETCH_S:
            self._marks.append((phone_t, _level(place.position_m)))
        self._compare_stretches()

    def predict(self, t: float) -> Place | None:
        """None if they were never seen, were lost too long ago, or the phone is silent."""
        if self._last is None or not 0 <= t - self._last[0] <= self._horizon_s:
            return None
        self._compare_stretches()
        seen_t, phone_t, seen = self._last
        then, now = self._felt_at(phone_t), self._felt_at(phone_t + t - seen_t)
        if then is None or now is None:
            return None
        felt_m, update = now[0] - then[0], now[1]
        # The heading has a von Mises distribution. The less is known, the nearer the mean stays.
        concentration = abs(self._agreement_m2) / STRETCH_SIGMA_M**2
        certainty = float(i1e(concentration) / i0e(concentration))
        turn = cmath.rect(certainty * self.stride.scale, cmath.phase(self._agreement_m2))
        variance_m2 = update.displacement_since(then[1])[1] + seen.along_sigma_m**2
        variance_m2 += (1 - certainty**2) * abs(felt_m) ** 2 / 2
        variance_m2 += (VELOCITY_SIGMA_MPS * max(phone_t + t - seen_t - update.t, 0)) ** 2
        if variance_m2 > MAX_SIGMA_M**2:
            return None
        return Place(
            seen.position_m + _spatial(turn * felt_m),
            _spatial(turn * _level(update.velocity_mps)),
            update.heading_rad + cmath.phase(turn),
            np.array([0.0, 0.0, 1.0]),
            HEIGHT_SIGMA_M,
            math.sqrt(variance_m2),
            VELOCITY_SIGMA_MPS,
            "phone",
        )

    def _felt_at(self, phone_t: float) -> tuple[complex, OdometryUpdate] | None:
        """The odometry's position at that time, and the update that it comes from."""
        if not self._updates:
            return None
        index = bisect_left(self._updates, phone_t, key=attrgetter("t"))
        update = self._updates[min(index, len(self._updates) - 1)]
        if abs(ahead_s := phone_t - update.t) > MAX_COAST_S:
            return None
        return _level(update.position_m) + _level(update.velocity_mps) * ahead_s, update

    def _compare_stretches(self) -> None:
        """Learn from each stretch between two marks, once the odometry has reached its end."""
        while len(self._marks) > 1 and self._updates and self._marks[1][0] <= self._updates[-1].t:
            (start_t, start_m), (end_t, end_m) = self._marks.popleft(), self._marks[0]
            if (start := self._felt_at(start_t)) and (end := self._felt_at(end_t)):
                self._learn(end_m - start_m, end[0] - start[0])

    def _learn(self, seen_m: complex, felt_m: complex) -> None:
        if not felt_m:
            return
        self._agreement_m2 *= math.exp(-STRETCH_S / HEADING_MEMORY_S)
        self._agreement_m2 += seen_m * felt_m.conjugate()
        # Only the part along the walk counts: the camera's noise must not add to its length.
        aligned_m = seen_m * cmath.rect(1, -cmath.phase(self._agreement_m2) - cmath.phase(felt_m))
        self._seen_m += aligned_m.real
        self._felt_m += abs(felt_m)
        if self._felt_m >= STRIDE_STRETCH_M:
            self.stride = self.stride.refined(
                estimated_m=self._felt_m,
                true_m=self._seen_m,
                sigma_m=CAMERA_SCALE_SIGMA * self._felt_m,
            )
            self._felt_m = self._seen_m = 0.0


def plausibility(predicted: Place, places: Collection[Place]) -> np.ndarray:
    """(N,) factors on the prior of each person: 1 near the prediction, and less far from it."""
    sigmas = np.array(
        [
            abs(_level(place.position_m - predicted.position_m))
            / math.hypot(predicted.across_sigma_m, place.along_sigma_m)
            for place in places
        ]
    )
    return np.exp((PLAUSIBLE_SIGMAS**2 - sigmas**2) / 2).clip(MIN_PLAUSIBILITY, 1)


def _level(vector: np.ndarray) -> complex:
    return complex(vector[0], vector[1])


def _spatial(level: complex) -> np.ndarray:
    return np.array([level.real, level.imag, 0.0])
