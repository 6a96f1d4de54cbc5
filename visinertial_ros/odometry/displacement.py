"""How the phone itself moved, in three dimensions: for a recording, or live."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.checks import has_gravity
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.odometry.features import RATE_HZ
from visinertial_ros.odometry.integration import (
    BLOCK_SAMPLES,
    integrate_in_frequency,
    integrate_in_time,
    regress_on_blocks,
)
from visinertial_ros.odometry.level_stream import LevelBlock, LevelStream, joined
from visinertial_ros.odometry.settings import DEFAULT_METHOD
from visinertial_ros.odometry.zero_velocity import integrate_between_rests

INTEGRATORS = {"time": integrate_in_time, "frequency": integrate_in_frequency}
_MAX_UNSEEN_TILT_MPS2 = 1.5  # 9° of gravity, or a change of 3 m/s in 2 s, which no hand makes
_SETTLING_SAMPLES = round(10 * RATE_HZ)  # at 6 s, slow unbroken motion drifts by metres


def displacement_m(stretch: LevelBlock, method: str) -> np.ndarray:
    """(N, 3) displacement from the first sample of an unbroken stretch."""
    if len(stretch.acc) < BLOCK_SAMPLES:
        return np.zeros_like(stretch.acc)
    if method == DEFAULT_METHOD:
        position = integrate_between_rests(stretch.acc, stretch.gyro, stretch.attitude[0])
    elif method in INTEGRATORS:  # they read the accelerometer alone: the phone must not turn
        position = stretch.attitude.mean().apply(INTEGRATORS[method](stretch.acc))
    else:
        position = regress_on_blocks(stretch.level[:, :3])
    return position - position[0]


def turns_unseen(stretch: LevelBlock) -> bool:
    """Did a phone without a gyroscope tilt? Gravity would then pass for motion."""
    if stretch.gyro.any() or not has_gravity(stretch.acc):
        return False
    slow = uniform_filter1d(stretch.acc, round(2 * RATE_HZ), axis=0)
    return bool(np.linalg.norm(slow - slow.mean(axis=0), axis=1).max() > _MAX_UNSEEN_TILT_MPS2)


def displacement_track(stretches: Sequence[LevelBlock], method: str) -> np.ndarray:
    """(N, 4) rows of t, x, y, z. Each stretch starts where the one before it ended."""
    if any(map(turns_unseen, stretches)):
        raise InputError(
            "The phone tilts and there is no gyroscope to say how, so gravity would pass for "
            "motion. Record the gyroscope too."
        )
    rows = [np.zeros((1, 4))]
    for stretch in stretches:
        rows.append(
            np.column_stack([stretch.t, rows[-1][-1, 1:] + displacement_m(stretch, method)])
        )
    return np.vstack(rows)[1:]


class LiveDisplacement:
    """Displacement since the start, from a sliding window: its older half is kept as settled."""

    def __init__(self, method: str) -> None:
        self._method = method
        self._stream = LevelStream(needs_gravity=False)
        self._window: LevelBlock | None = None
        self._settled_m = np.zeros(3)
        self._settled_row = 0

    def push(self, samples: ImuSamples) -> None:
        for block in self._stream.push(samples):
            if self._window is None or block.restarted:
                self._settled_m = self._settled_m + self._unsettled_m()[-1]
                self._window, self._settled_row = block, 0
            else:
                self._window = joined([self._window, block])
            if len(self._window.acc) > self._settled_row + 2 * _SETTLING_SAMPLES:
                self._settle(self._window)

    def latest(self) -> tuple[float, np.ndarray] | None:
        """The newest sample's time and (3,) displacement, which later samples may revise."""
        if self._window is None or turns_unseen(self._window):
            return None
        return self._window.t[-1], self._settled_m + self._unsettled_m()[-1]

    def _unsettled_m(self) -> np.ndarray:
        if self._window is None or turns_unseen(self._window):
            return np.zeros((_SETTLING_SAMPLES, 3))
        position = displacement_m(self._window, self._method)[self._settled_row :]
        return position - position[0]

    def _settle(self, window: LevelBlock) -> None:
        self._settled_m = self._settled_m + self._unsettled_m()[-_SETTLING_SAMPLES]
        kept = slice(-2 * _SETTLING_SAMPLES, None)
        start_s = window.start_s + (len(window.acc) + kept.start) / RATE_HZ
        self._window = LevelBlock(
            start_s, window.acc[kept], window.gyro[kept], window.attitude[kept], window.restarted
        )
        self._settled_row = _SETTLING_SAMPLES
