"""IMU samples as a phone sends them."""

from dataclasses import dataclass

import numpy as np

GRAVITY_MPS2 = 9.81


@dataclass(frozen=True)
class ImuSamples:
    """A batch of samples in the phone's own axes, with the units and signs of REP 145.

    Attributes:
        t: (N,) seconds on the phone's clock, in any order and spacing.
        acc: (N, 3) m/s². Face up at rest, z is +9.81.
        gyro: (N, 3) rad/s. All zeros when the phone has no gyroscope.
    """

    t: np.ndarray
    acc: np.ndarray
    gyro: np.ndarray

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> "ImuSamples":
        """From (N, 7) rows of t, ax, ay, az, gx, gy, gz."""
        return cls(rows[:, 0], rows[:, 1:4], rows[:, 4:7])

    @property
    def rows(self) -> np.ndarray:
        return np.column_stack([self.t, self.acc, self.gyro]).astype(float, copy=False)

    def shifted(self, by_s: float) -> "ImuSamples":
        return ImuSamples(self.t + by_s, self.acc, self.gyro)

    def __getitem__(self, index: slice | np.ndarray) -> "ImuSamples":
        return ImuSamples(self.t[index], self.acc[index], self.gyro[index])

    def __len__(self) -> int:
        return len(self.t)
