"""Runs the gait network over a stream, giving every frame of it exactly one estimate."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visinertial_ros.odometry.features import FRAME_S, SAMPLES_PER_FRAME, frames_of
from visinertial_ros.odometry.gait_network import (
    CONTEXT_FRAMES,
    KIND,
    LOOKAHEAD_FRAMES,
    VERSION,
    WEIGHTS_FILE,
    estimate_gait,
)
from visinertial_ros.weights import SHIPPED, load_weights

_CLEAR_DIRECTION = 0.7  # of the speed: a velocity this long is believed, and given the full speed


class Pace(NamedTuple):
    """The walker's motion over the `FRAME_S` that end at `t`, before calibration.

    Attributes:
        velocity_mps: x + iy in level axes. Zero without a gyroscope.
        speed_mps: Exactly zero unless the person walks.
    """

    t: float
    velocity_mps: complex
    speed_mps: float
    speed_sigma_mps: float
    velocity_sigma_mps: float
    has_gyroscope: bool


def load_gait_weights(path: Path | None = None) -> dict[str, np.ndarray]:
    return load_weights(path or SHIPPED / WEIGHTS_FILE, kind=KIND, version=VERSION)


class GaitStream:
    """One unbroken stretch of level samples that begins at `start_s`."""

    def __init__(self, weights: Mapping[str, np.ndarray], start_s: float) -> None:
        self._weights = weights
        self._start_s = start_s
        self._level = np.empty((0, 6))
        self._first_frame = 0  # the frame of the stretch at which `_level` begins
        self._answered_frames = 0
        self._last: Pace | None = None

    def push(self, level: np.ndarray) -> list[Pace]:
        """The pace of each frame whose lookahead these (N, 6) samples complete."""
        self._level = np.vstack([self._level, level])
        held_frames = len(self._level) // SAMPLES_PER_FRAME
        first_new = self._answered_frames - self._first_frame
        if first_new >= held_frames - LOOKAHEAD_FRAMES:
            return []
        paces = self._estimate(np.arange(first_new, held_frames - LOOKAHEAD_FRAMES))
        self._answered_frames += len(paces)
        self._last = paces[-1]
        spent_frames = max(held_frames - CONTEXT_FRAMES, 0)
        self._level = self._level[spent_frames * SAMPLES_PER_FRAME :]
        self._first_frame += spent_frames
        return paces

    def finish(self) -> list[Pace]:
        """The last frames, whose lookahead will never come: they keep the last pace."""
        last = self._last
        if last is None:
            return []
        return [last._replace(t=last.t + FRAME_S * (i + 1)) for i in range(LOOKAHEAD_FRAMES)]

    def _estimate(self, wanted: np.ndarray) -> list[Pace]:
        frames = frames_of(self._level)
        gait = estimate_gait(self._weights, frames.scalars, frames.vectors)
        (x, y), speed, logit, *log_sigmas = (
            output[..., wanted + LOOKAHEAD_FRAMES] for output in gait
        )
        speed = np.where(logit > 0, speed.clip(min=0), 0.0)
        velocity = (x + 1j * y) * np.exp(1j * frames.heading_rad[wanted])
        velocity *= speed / np.maximum(abs(velocity), _CLEAR_DIRECTION * speed + 1e-9)
        speed_sigma, velocity_sigma = np.exp(log_sigmas)
        gyroscope = self._has_gyroscope(wanted + LOOKAHEAD_FRAMES)
        t = self._start_s + (self._first_frame + wanted + 1) * FRAME_S
        columns = t, velocity * gyroscope, speed, speed_sigma, velocity_sigma, gyroscope
        return list(map(Pace, *(column.tolist() for column in columns)))

    def _has_gyroscope(self, frames: np.ndarray) -> np.ndarray:
        """A real gyroscope never reads exactly zero for as long as the network remembers."""
        readings = np.cumsum(np.append(0, self._level[:, 3:].any(axis=1)))[::SAMPLES_PER_FRAME]
        return readings[frames + 1] > readings[np.maximum(frames + 1 - CONTEXT_FRAMES, 0)]
