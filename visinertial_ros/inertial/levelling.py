"""From the phone's own axes to level ones, so that it does not matter how it is held."""

import numpy as np

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.inertial.checks import has_gravity
from visinertial_ros.inertial.samples import GRAVITY_MPS2
from visinertial_ros.ticks import TICK_RATE_HZ

# Columns of a levelled sample. z is up; x and y keep a heading that is arbitrary but steady.
ACC, GYRO, HAS_GYRO, HAS_GRAVITY, PRESENT = slice(0, 3), slice(3, 6), 6, 7, 8
COLUMNS = 9

JUDGED_TICKS = 10  # too few for a fall or a jump to look like missing gravity
SWAY_MEMORY_TICKS = 60


class Leveller:
    """Turns one unbroken stream of ticks into acceleration without gravity, and turn rate."""

    def __init__(self) -> None:
        self._attitude = AttitudeFilter(TICK_RATE_HZ)
        self._held = np.empty((0, 6))
        self._has_gravity: bool | None = None
        self._has_gyro = False
        self._sway = np.zeros((3, 3))

    def update(self, acc: np.ndarray, gyro: np.ndarray) -> np.ndarray:
        """(N, COLUMNS). The first ticks are held back until they show whether gravity is there."""
        if self._has_gravity is None:
            self._held = np.vstack([self._held, np.hstack([acc, gyro])])
            if len(self._held) < JUDGED_TICKS:
                return np.empty((0, COLUMNS))
            acc, gyro = self._held[:, :3], self._held[:, 3:]
            self._has_gravity = has_gravity(acc[:JUDGED_TICKS])
        if not self._has_gravity:
            acc = acc + GRAVITY_MPS2 * self._guess_up(acc)
        # The filter's attitude is that of the tick's end, and a mean is that of its middle.
        acc = acc - np.cross(gyro, acc) / (2 * TICK_RATE_HZ)
        to_level = self._attitude.update(acc, gyro).as_matrix()
        levelled = np.ones((len(acc), COLUMNS))
        levelled[:, ACC] = np.einsum("nij,nj->ni", to_level, acc) - [0, 0, GRAVITY_MPS2]
        levelled[:, GYRO] = np.einsum("nij,nj->ni", to_level, gyro)
        levelled[:, HAS_GYRO] = self._has_gyro | np.logical_or.accumulate(gyro.any(axis=1))
        levelled[:, HAS_GRAVITY] = self._has_gravity
        self._has_gyro = bool(levelled[-1, HAS_GYRO])
        return levelled

    def _guess_up(self, acc: np.ndarray) -> np.ndarray:
        """A walker's phone shakes most along the vertical, and its screen or top points up."""
        sways = np.empty((len(acc), 3, 3))
        for tick, sample in enumerate(acc):
            self._sway += (np.outer(sample, sample) - self._sway) / SWAY_MEMORY_TICKS
            sways[tick] = self._sway
        axis = np.linalg.eigh(sways)[1][..., -1]
        return axis * np.where(axis[:, 1:].sum(axis=1, keepdims=True) < 0, -1, 1)
