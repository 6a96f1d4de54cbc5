"""What the published method is told: superpixels with their person's cues, and a phone's motion."""

import numpy as np

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.inertial.checks import has_gravity
from visinertial_ros.inertial.resampling import Resampler
from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.vision.detections import SEEN, SHOULDERS

# Columns of a superpixel. Lengths are in image widths, so that resolution does not matter.
PRESENT, FLOW, POSE, BOX = 0, slice(1, 3), slice(3, 7), slice(7, 9)
COLUMNS = 9

SAMPLES_PER_TICK = 2
IMU_RATE_HZ = SAMPLES_PER_TICK * TICK_RATE_HZ
KEPT_SAMPLES = 8192  # 205 s: logs are fed up to two minutes ahead of the frames
SETTLING_SAMPLES = 160  # before a window, for the attitude filter to find gravity


def superpixel_rows(people: np.ndarray, flows_pxps: np.ndarray, width_px: int) -> np.ndarray:
    """(N, S, COLUMNS) from N `SIGHTING` records and their (N, S, 2) flows; zeros where NaN."""
    box, shoulders = people["box"], people["keypoints"][:, SHOULDERS]
    centre = (box[:, None, :2] + box[:, None, 2:]) / 2
    pose = (shoulders[..., :2] - centre) * (shoulders[..., 2:] > SEEN)
    rows = np.ones((*flows_pxps.shape[:2], COLUMNS), "f4")
    rows[..., FLOW] = flows_pxps / width_px
    rows[..., POSE] = pose.reshape(-1, 1, 4) / width_px
    rows[..., BOX] = (box[:, None, 2:] - box[:, None, :2]) / width_px
    rows[np.isnan(flows_pxps[..., 0])] = 0
    return rows


def on_ticks(rows: np.ndarray, t: np.ndarray, ticks: range) -> np.ndarray:
    """(..., T, COLUMNS) means over each tick, of (F, ..., COLUMNS) rows.

    Args:
        t: (F + 1,) the time of the frame before the first, then of each frame.
    """
    edges = np.arange(ticks.start, ticks.stop + 1.0)[:, None] / TICK_RATE_HZ
    shares = np.diff(edges.clip(t[:-1], t[1:]), axis=0) * TICK_RATE_HZ
    sums = np.tensordot(shares.astype("f4"), rows, 1)
    sums[..., FLOW.start :] /= np.maximum(sums[..., : FLOW.start], 1e-6)
    return np.moveaxis(sums, 0, -2)


class PhoneHistory:
    """A phone's latest samples, taken again at `IMU_RATE_HZ`."""

    def __init__(self, samples: ImuSamples | None = None) -> None:
        self._resampler = Resampler(IMU_RATE_HZ)
        # A ring: sample k is in row k % KEPT_SAMPLES, if `_numbers` says so.
        self._numbers = np.full(KEPT_SAMPLES, np.iinfo(int).min)
        self._rows = np.zeros((KEPT_SAMPLES, 6))
        if samples is not None:
            self.add(samples)

    def add(self, samples: ImuSamples) -> None:
        for block in self._resampler.push(samples):
            if block.restarted:  # the clock may have gone back
                self._numbers[self._numbers >= block.first_tick] = np.iinfo(int).min
            numbers = block.first_tick + np.arange(len(block.acc))
            self._numbers[numbers % KEPT_SAMPLES] = numbers
            self._rows[numbers % KEPT_SAMPLES] = np.hstack([block.acc, block.gyro])

    def heard(self, ticks: range) -> np.ndarray:
        """(T,) whether there are samples for each tick."""
        wanted = np.array(ticks) * SAMPLES_PER_TICK
        return self._numbers[wanted % KEPT_SAMPLES] == wanted

    def window(self, ticks: range) -> np.ndarray:
        """(T * SAMPLES_PER_TICK, 6) linear acceleration and angular velocity, in the phone's axes.

        Zeros where there is no sample.
        """
        first, end = ticks.start * SAMPLES_PER_TICK, ticks.stop * SAMPLES_PER_TICK
        wanted = np.arange(first - SETTLING_SAMPLES, end)
        heard = self._numbers[wanted % KEPT_SAMPLES] == wanted
        rows = self._rows[wanted % KEPT_SAMPLES] * heard[:, None]
        acc, gyro = rows[heard, :3], rows[heard, 3:]
        if has_gravity(acc):
            to_level = AttitudeFilter(IMU_RATE_HZ).update(acc, gyro)
            rows[heard, :3] -= to_level.inv().apply([0, 0, GRAVITY_MPS2])
        return rows[SETTLING_SAMPLES:].astype("f4")
