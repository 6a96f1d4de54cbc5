"""Dead reckoning: adds paces up into a position and a distance, and errors into variances."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from visinertial_ros.odometry.calibration import StrideCalibration
from visinertial_ros.odometry.features import FRAME_S
from visinertial_ros.odometry.gait import Pace

# Fitted so that errors on people held out of the training split match the variances.
_ERROR_MEMORY_S = 3.0  # how long an error in the network's velocity lasts
_DIRECTION_SIGMA_RAD = 0.06  # between the believed and the true direction of travel
_GYROSCOPE_DRIFT_RADPS = math.radians(0.1)
# What a walker can do unseen. A clock jump of hours says nothing of how long that was.
_UNSEEN_SPEED_MPS, _UNSEEN_TURN_RADPS, _LONGEST_UNSEEN_S = 1.0, 0.3, 30.0
_UNKNOWN_HEADING_RAD = math.pi / math.sqrt(3)  # the deviation of a uniform angle
_START_VARIANCE_M2 = 1e-4  # filters read a variance of zero as certainty


@dataclass(frozen=True, slots=True)
class OdometryUpdate:
    """Where the walker was at `t`, in level axes that start at the first sample.

    Attributes:
        t: Seconds on the phone's clock.
        position_m, velocity_mps: (2,) each. They stay put without a gyroscope.
        heading_rad: The direction of travel, or the last one while standing.
        speed_mps: Exactly zero unless the person walks.
        distance_m: Along the path.
        uncalibrated_distance_m: The same at scale 1: what a calibration is measured against.
        position_variance_m2, velocity_variance_m2ps2: Per axis. The former never shrinks.
        wander_variance_m2: The part of the position's variance that adds up step by step.
        scale_sigma: That of the calibration in force.
    """

    t: float
    position_m: np.ndarray
    velocity_mps: np.ndarray
    heading_rad: float
    speed_mps: float
    distance_m: float
    uncalibrated_distance_m: float
    position_variance_m2: float
    velocity_variance_m2ps2: float
    heading_variance_rad2: float
    distance_variance_m2: float
    wander_variance_m2: float
    scale_sigma: float
    has_gyroscope: bool

    def displacement_since(self, earlier: "OdometryUpdate") -> tuple[np.ndarray, float]:
        """The (2,) displacement over the last seconds, and its variance per axis.

        Earlier errors of position and heading are left out: they are for the caller to align.
        """
        moved_m = self.position_m - earlier.position_m
        relative_variance = (self.scale_sigma**2 + _DIRECTION_SIGMA_RAD**2) / 2
        wander_m2 = self.wander_variance_m2 - earlier.wander_variance_m2
        return moved_m, wander_m2 + relative_variance * float(moved_m @ moved_m)


class DeadReckoning:
    """Positions are x + iy here. Lasting errors add up as lengths, passing ones as variances."""

    def __init__(self) -> None:
        self._t: float | None = None
        self._position_m = 0j
        self._heading_rad: float | None = None
        self._distance_m = self._uncalibrated_m = self._undirected_m = 0.0
        self._wander_m2 = self._distance_wander_m2 = _START_VARIANCE_M2
        self._drift_rad = self._lasting_m2 = self._scale_error_along_m = 0.0
        self._scale_error_m = self._drift_error_m = 0j

    def advance(self, pace: Pace, calibration: StrideCalibration) -> OdometryUpdate:
        if self._t is not None:
            self._allow_for_unseen(abs(pace.t - FRAME_S - self._t))
        self._t = pace.t
        velocity_mps = calibration.scale * pace.velocity_mps
        speed_mps = calibration.scale * pace.speed_mps
        self._position_m += velocity_mps * FRAME_S
        self._distance_m += speed_mps * FRAME_S
        self._uncalibrated_m += pace.speed_mps * FRAME_S
        if velocity_mps:
            self._heading_rad = cmath.phase(velocity_mps)
        self._add_errors(pace, calibration.sigma)
        velocity_variance = pace.velocity_sigma_mps**2 if pace.has_gyroscope else speed_mps**2 / 2
        return OdometryUpdate(
            t=pace.t,
            position_m=np.array([self._position_m.real, self._position_m.imag]),
            velocity_mps=np.array([velocity_mps.real, velocity_mps.imag]),
            heading_rad=self._heading_rad or 0.0,
            speed_mps=speed_mps,
            distance_m=self._distance_m,
            uncalibrated_distance_m=self._uncalibrated_m,
            position_variance_m2=self._wander_m2 + self._lasting_m2,
            velocity_variance_m2ps2=velocity_variance + _START_VARIANCE_M2,
            heading_variance_rad2=self._heading_variance_rad2(pace),
            distance_variance_m2=self._distance_wander_m2 + self._scale_error_along_m**2,
            wander_variance_m2=self._wander_m2,
            scale_sigma=calibration.sigma,
            has_gyroscope=pace.has_gyroscope,
        )

    def _allow_for_unseen(self, gap_s: float) -> None:
        if gap_s > FRAME_S / 2:
            gap_s = min(gap_s, _LONGEST_UNSEEN_S)
            self._wander_m2 += (_UNSEEN_SPEED_MPS * gap_s) ** 2 / 2
            self._distance_wander_m2 += (_UNSEEN_SPEED_MPS * gap_s) ** 2
            self._drift_rad = math.hypot(self._drift_rad, _UNSEEN_TURN_RADPS * gap_s)

    def _add_errors(self, pace: Pace, scale_sigma: float) -> None:
        step_m, length_m = pace.velocity_mps * FRAME_S, pace.speed_mps * FRAME_S
        self._distance_wander_m2 += pace.speed_sigma_mps**2 * _ERROR_MEMORY_S * FRAME_S
        self._scale_error_along_m += scale_sigma * length_m
        if pace.has_gyroscope:
            self._wander_m2 += pace.velocity_sigma_mps**2 * _ERROR_MEMORY_S * FRAME_S
        else:  # the person may be anywhere within the distance walked
            self._wander_m2 += (self._undirected_m + length_m / 2) * length_m + 1e-6
            self._undirected_m += length_m
        self._drift_rad = min(
            self._drift_rad + _GYROSCOPE_DRIFT_RADPS * FRAME_S, _UNKNOWN_HEADING_RAD
        )
        self._drift_error_m += self._drift_rad * step_m
        self._scale_error_m += math.hypot(scale_sigma, _DIRECTION_SIGMA_RAD) * step_m
        # These cancel on the way back, but consumers of odometry expect no variance to shrink.
        lasting_m2 = (abs(self._scale_error_m) ** 2 + abs(self._drift_error_m) ** 2) / 2
        self._lasting_m2 = max(self._lasting_m2, lasting_m2)

    def _heading_variance_rad2(self, pace: Pace) -> float:
        if self._heading_rad is None or not pace.has_gyroscope:
            return _UNKNOWN_HEADING_RAD**2
        return self._drift_rad**2 + _DIRECTION_SIGMA_RAD**2
