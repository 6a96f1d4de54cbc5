"""Keeps samples that would give a wrong distance away from the estimators."""

from collections.abc import Callable

import numpy as np

from visinertial_ros.inertial.checks import MAX_RATE_HZ, has_gravity, problem_with
from visinertial_ros.inertial.samples import ImuSamples

_FIRST_WINDOW_S, _WINDOW_S = 1.0, 2.5
_RECOVERY_WINDOW_S = 5.0  # a gyroscope in deg/s looks innocent whenever the phone pauses
_MIN_WINDOW_SAMPLES = 8
_MAX_WINDOW_SAMPLES = round(2 * MAX_RATE_HZ * _RECOVERY_WINDOW_S)  # met if the clock stands still


def odometry_problem_with(samples: ImuSamples) -> str | None:
    """Why a second or more of finite samples cannot tell distance, or None if they can."""
    return problem_with(samples) or gravity_problem_with(samples.acc)


def gravity_problem_with(acc: np.ndarray) -> str | None:
    if has_gravity(acc):
        return None
    return (
        "the acceleration has no gravity in it, so there is no telling which way is up: "
        "record the total acceleration, not the linear one"
    )


class Screen:
    """Judges a stream window by window. A sound stream passes without delay.

    At the start, and after a bad window, samples are held until their window has been judged.

    Attributes:
        problem: Why the last window was refused, or None.
        refused_samples: How many were dropped.
        has_gravity: Whether the first sound window had gravity in its acceleration.
    """

    def __init__(self, find_problem: Callable[[ImuSamples], str | None]) -> None:
        self._find_problem = find_problem
        self.has_gravity: bool | None = None
        self.problem: str | None = None
        self.refused_samples = 0
        self._window = np.empty((0, 7))
        self._window_s = _FIRST_WINDOW_S
        self._trusted = False

    def push(self, rows: np.ndarray) -> np.ndarray:
        """Those of the finite (N, 7) rows, and of rows held earlier, that may be used."""
        passed = [rows[:0]]
        while len(rows):
            wanted = self._rows_to_fill_window(rows[:_MAX_WINDOW_SAMPLES, 0])
            taken, rows = (rows, rows[:0]) if wanted is None else (rows[:wanted], rows[wanted:])
            self._window = np.vstack([self._window, taken])
            if self._trusted:
                passed.append(taken)
            if wanted is not None:
                passed.append(self._judge())
        return np.vstack(passed)

    def flush(self) -> np.ndarray:
        """End the stream: the rows still held, if they are sound."""
        if self._trusted or len(self._window) < _MIN_WINDOW_SAMPLES:
            return self._window[:0]
        return self._judge()

    def _rows_to_fill_window(self, t: np.ndarray) -> int | None:
        began_s = self._window[0, 0] if len(self._window) else t[0]
        sizes = len(self._window) + 1 + np.arange(len(t))
        full = (abs(t - began_s) >= self._window_s) & (sizes >= _MIN_WINDOW_SAMPLES)
        full |= sizes >= _MAX_WINDOW_SAMPLES
        return int(full.argmax()) + 1 if full.any() else None

    def _judge(self) -> np.ndarray:
        window, self._window = self._window, self._window[:0]
        held = window[:0] if self._trusted else window
        samples = ImuSamples.from_rows(window)
        self.problem = self._find_problem(samples)
        self._trusted = self.problem is None
        if self._trusted and self.has_gravity is None:
            self.has_gravity = has_gravity(samples.acc)
        self._window_s = _WINDOW_S if self._trusted else _RECOVERY_WINDOW_S
        self.refused_samples += 0 if self._trusted else len(held)
        return held if self._trusted else held[:0]
