"""Irregular, batched and out-of-order samples in; a uniform stream out."""

import math
from dataclasses import dataclass

import numpy as np

from visinertial_ros.inertial.samples import ImuSamples

MAX_GAP_S = 0.25  # half a step: interpolating across more would invent motion
REORDER_S = 0.03  # single samples overtake each other by a few periods
GAP_PATIENCE_S = 2.5  # apps that post one-second batches can deliver one after the next two
CLOCK_JUMP_S = 3.0  # a sample later than this is not late: the clock went back


def interval_means(t: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Mean of a linearly interpolated (N, C) signal between each pair of `edges`.

    Averaging is the anti-aliasing filter, and it keeps the integral: a step's change of
    velocity is the same at 25 Hz as at 400 Hz.
    """
    spans = np.diff(t)[:, None]
    areas = np.cumsum((values[1:] + values[:-1]) / 2 * spans, axis=0)
    areas = np.vstack([np.zeros(values.shape[1]), areas])
    left = np.clip(np.searchsorted(t, edges) - 1, 0, len(t) - 2)
    into = (edges - t[left])[:, None]
    slopes = (values[left + 1] - values[left]) / spans[left]
    integral = areas[left] + into * (values[left] + slopes * into / 2)
    return np.diff(integral, axis=0) / np.diff(edges)[:, None]


@dataclass(frozen=True)
class UniformBlock:
    """Consecutive samples on the grid: row k is the mean over [tick, tick + 1] / rate_hz.

    Attributes:
        first_tick: The tick of row 0.
        restarted: A gap or a clock jump lies before this block, or nothing does.
    """

    first_tick: int
    acc: np.ndarray
    gyro: np.ndarray
    restarted: bool


class Resampler:
    """Sorts samples and averages them onto a grid. Never interpolates across a gap.

    Attributes:
        invalid_samples, gaps, clock_jumps: How many of each were met, for diagnostics.
    """

    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.invalid_samples = 0
        self.gaps = 0
        self.clock_jumps = 0
        self._pending = np.empty((0, 7))
        self._next_tick: int | None = None

    def push(self, samples: ImuSamples) -> list[UniformBlock]:
        """Take more samples; return the blocks that no late sample can change any more."""
        rows = samples.rows
        finite = np.isfinite(rows).all(axis=1)
        self.invalid_samples += int((~finite).sum())
        rows = rows[finite]
        newest = self._pending[-1, 0] if len(self._pending) else -np.inf
        blocks = []
        for index, run in enumerate(_split_where_clock_went_back(rows, newest)):
            if index:
                self.clock_jumps += 1
                blocks += self.flush()
            merged = np.vstack([self._pending, run])
            self._pending = merged[np.unique(merged[:, 0], return_index=True)[1]]
            blocks += self._emit(patience_s=GAP_PATIENCE_S, hold_s=REORDER_S)
        return blocks

    def flush(self) -> list[UniformBlock]:
        """End the stream: return what was held back for late samples."""
        blocks = self._emit(patience_s=0.0, hold_s=0.0)
        self._pending, self._next_tick = self._pending[:0], None
        return blocks

    def _emit(self, *, patience_s: float, hold_s: float) -> list[UniformBlock]:
        if not len(self._pending):
            return []
        newest = self._pending[-1, 0]
        after_gaps = np.flatnonzero(np.diff(self._pending[:, 0]) > MAX_GAP_S) + 1
        blocks, start = [], 0
        for end in [*after_gaps, len(self._pending)]:
            run = self._pending[start:end]
            blocks += self._average(run, until_s=min(run[-1, 0], newest - hold_s))
            if end == len(self._pending) or newest - run[-1, 0] < patience_s:
                break
            # A late sample from before the emitted stream opens no new gap.
            if self._next_tick is None or self._pending[end, 0] > self._next_tick / self.rate_hz:
                self.gaps += 1
                self._next_tick = None
            start = end
        self._pending = self._pending[start:]
        if self._next_tick is not None:
            used = np.searchsorted(self._pending[:, 0], self._next_tick / self.rate_hz) - 1
            self._pending = self._pending[max(used, 0) :]
        return blocks

    def _average(self, run: np.ndarray, until_s: float) -> list[UniformBlock]:
        restarted = self._next_tick is None
        first = math.ceil(run[0, 0] * self.rate_hz) if self._next_tick is None else self._next_tick
        end = math.floor(until_s * self.rate_hz)
        if end <= first:
            return []
        edges = (first + np.arange(end - first + 1.0)) / self.rate_hz
        means = interval_means(run[:, 0], run[:, 1:], edges)
        self._next_tick = end
        return [UniformBlock(first, means[:, :3], means[:, 3:], restarted)]


def _split_where_clock_went_back(rows: np.ndarray, newest_s: float) -> list[np.ndarray]:
    """Runs of rows; a backward jump of the clock lies before each but the first."""
    steps = np.diff(rows[:, 0], prepend=newest_s)
    return np.split(rows, np.flatnonzero(steps < -CLOCK_JUMP_S))
