"""Separate sensors' readings, of either sign, made into REP 145 samples."""

import numpy as np

from visinertial_ros.bridge.clock import MAX_BATCH_S
from visinertial_ros.bridge.protocol import Sensor, Upload
from visinertial_ros.inertial.resampling import GAP_PATIENCE_S
from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples

NEAR_S = 0.15  # the widest gap to interpolate across: a period and a half at 10 Hz
SIGN_WINDOW_S = 0.5  # to fake the other sign for so long, a hand would have to gain 8 m/s
MIN_UP = 0.3  # of a phone nearer upright than this, the z axis says too little
SIGN_TOLERANCE = 0.4  # in g: what walking leaves in a half-second mean, with a margin

NO_ROWS = np.empty((0, 4))


class Assembler:
    """Pairs one session's readings by time, and finds the sign of its accelerations.

    iOS reports the opposite of REP 145's acceleration, unless an app's setting turns it round,
    and no request says which. But every phone's attitude says where up is, and a REP 145
    acceleration averages 1 g that way. Nothing comes out until that comparison is clear.

    Attributes:
        sign: 1 or -1 once it is known.
    """

    def __init__(self) -> None:
        self.sign: int | None = None
        self._recent: dict[Sensor, np.ndarray] = {}
        self._waiting = NO_ROWS

    def has(self, sensor: Sensor) -> bool:
        """Whether the session has sent this sensor in the last seconds."""
        return sensor in self._recent

    @property
    def has_gravity(self) -> bool:
        return self.has(Sensor.TOTAL) or (self.has(Sensor.LINEAR) and self.has(Sensor.GRAVITY))

    def push(self, upload: Upload) -> ImuSamples:
        """The samples that this upload completes, at the accelerometer's times, in order."""
        self._remember(upload.readings)
        self.sign = self.sign or upload.sign or self._sign_from_attitude()
        if self.sign is None or not self.has_gravity:
            return ImuSamples.from_rows(np.empty((0, 7)))
        leader = Sensor.TOTAL if self.has(Sensor.TOTAL) else Sensor.LINEAR
        rows = _merged(self._waiting, upload.readings.get(leader, NO_ROWS))
        t, acc = rows[:, 0], rows[:, 1:]
        if leader is Sensor.LINEAR:
            acc = acc + self._at(t, Sensor.GRAVITY)
        gyro = self._at(t, Sensor.GYROSCOPE) if self.has(Sensor.GYROSCOPE) else np.zeros_like(acc)
        complete = np.isfinite(acc + gyro).all(axis=1)
        # An upload ends between two sensors' readings; the next one completes its last samples.
        self._waiting = rows[~complete & (t > t.max(initial=-np.inf) - GAP_PATIENCE_S)]
        return ImuSamples(t, self.sign * acc, gyro)[complete]

    def _remember(self, readings: dict[Sensor, np.ndarray]) -> None:
        """Keep the readings around this upload's, which late uploads may need."""
        newest = max(rows[:, 0].max() for rows in readings.values())
        oldest = max(min(rows[:, 0].min() for rows in readings.values()), newest - MAX_BATCH_S)

        def around(rows: np.ndarray) -> np.ndarray:
            t = rows[:, 0]
            return rows[(t >= oldest - GAP_PATIENCE_S) & (t <= newest + GAP_PATIENCE_S)]

        recent = {
            sensor: around(
                _merged(self._recent.get(sensor, NO_ROWS), readings.get(sensor, NO_ROWS))
            )
            for sensor in self._recent.keys() | readings.keys()
        }
        self._recent = {sensor: rows for sensor, rows in recent.items() if len(rows)}
        self._waiting = around(self._waiting)

    def _at(self, t: np.ndarray, sensor: Sensor) -> np.ndarray:
        """(N, 3) readings interpolated at `t`; NaN unless there is one near on either side."""
        times, *axes = self._recent[sensor].T
        padded = np.concatenate([[-np.inf], times, [np.inf]])
        before = padded[np.searchsorted(padded, t, side="right") - 1]
        after = padded[np.searchsorted(padded, t)]
        values = np.column_stack([np.interp(t, times, axis) for axis in axes])
        return np.where((after - before <= NEAR_S)[:, None], values, np.nan)

    def _sign_from_attitude(self) -> int | None:
        witness = Sensor.GRAVITY if self.has(Sensor.GRAVITY) else Sensor.TOTAL
        if not (self.has(witness) and self.has(Sensor.UP)):
            return None
        t, acc = self._recent[witness][:, 0], self._recent[witness][:, 1:]
        up = self._at(t, Sensor.UP)
        telling = np.linalg.norm(up, axis=1) > MIN_UP
        if not telling.any() or np.ptp(t[telling]) < SIGN_WINDOW_S:
            return None
        along_up_g = np.sum(acc[telling] * up[telling]) / np.sum(up[telling] ** 2) / GRAVITY_MPS2
        return int(np.sign(along_up_g)) if abs(abs(along_up_g) - 1) < SIGN_TOLERANCE else None


def _merged(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The rows of both in order of time; where times are equal, the new one."""
    rows = np.vstack([new, old])
    return rows[np.unique(rows[:, 0], return_index=True)[1]]
