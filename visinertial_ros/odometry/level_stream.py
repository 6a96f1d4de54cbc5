"""Raw samples in; screened, uniform motion in level axes out, with a count of what was lost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation
from vqf import VQF

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.inertial.checks import problem_with
from visinertial_ros.inertial.resampling import Resampler, UniformBlock
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.odometry.features import RATE_HZ, yaw_rad
from visinertial_ros.odometry.screening import Screen, odometry_problem_with

# Several times the range of any phone's sensors, and a clock that still resolves milliseconds.
_PLAUSIBLE = np.array([1e12, *[500.0] * 3, *[5000.0] * 3])


@dataclass(frozen=True)
class Faults:
    """What was wrong with a stream. None of it adds distance."""

    invalid_samples: int = 0
    refused_samples: int = 0
    gaps: int = 0
    clock_jumps: int = 0

    def __str__(self) -> str:
        counts = vars(self).items()
        return ", ".join(f"{name.replace('_', ' ')}: {count}" for name, count in counts if count)


@dataclass(frozen=True)
class LevelBlock:
    """Consecutive samples at `RATE_HZ`.

    Attributes:
        start_s: When the first sample's interval begins, on the phone's clock.
        acc, gyro: (N, 3) in the phone's axes.
        attitude: N rotations from those to the level axes, whose z is up.
        restarted: A gap or a clock jump lies before this block, or nothing does.
    """

    start_s: float
    acc: np.ndarray
    gyro: np.ndarray
    attitude: Rotation
    restarted: bool

    @property
    def t(self) -> np.ndarray:
        """(N,) when each sample's interval ends."""
        return self.start_s + (np.arange(len(self.acc)) + 1) / RATE_HZ

    @property
    def level(self) -> np.ndarray:
        """(N, 6) acceleration, with gravity, and turn rate, in the level axes."""
        return np.hstack([self.attitude.apply(self.acc), self.attitude.apply(self.gyro)])


def joined(blocks: Sequence[LevelBlock]) -> LevelBlock:
    return LevelBlock(
        blocks[0].start_s,
        np.vstack([block.acc for block in blocks]),
        np.vstack([block.gyro for block in blocks]),
        Rotation.concatenate([block.attitude for block in blocks]),
        blocks[0].restarted,
    )


def _is_valid(rows: np.ndarray) -> np.ndarray:
    """Which (N, 7) rows a sensor could have measured: not NaN, infinite or absurdly large."""
    return np.asarray((abs(rows) < _PLAUSIBLE).all(axis=1))


class _SteadyHeadingFilter(AttitudeFilter):
    """Slower to believe in a rest: a walker's pause, taken for gyroscope bias, bends the track."""

    def __init__(self) -> None:
        self._filter = VQF(1 / RATE_HZ, magDistRejectionEnabled=False, restMinT=3.0, restThGyr=1.0)


class LevelStream:
    """The level axes are the phone's first ones, tipped upright. They carry on across gaps.

    If acceleration without gravity is let in, they are simply the phone's first axes.
    """

    def __init__(self, *, needs_gravity: bool = True) -> None:
        self._screen = Screen(odometry_problem_with if needs_gravity else problem_with)
        self._resampler = Resampler(RATE_HZ)
        self._invalid_samples = 0
        self._filter = _SteadyHeadingFilter()
        self._realignment = Rotation.identity()
        self._last_attitude: Rotation | None = None

    @property
    def problem(self) -> str | None:
        """Why samples are being refused now, if they are."""
        return self._screen.problem

    @property
    def faults(self) -> Faults:
        gaps, jumps = self._resampler.gaps, self._resampler.clock_jumps
        return Faults(self._invalid_samples, self._screen.refused_samples, gaps, jumps)

    def push(self, samples: ImuSamples) -> list[LevelBlock]:
        rows = samples.rows
        valid = _is_valid(rows)
        self._invalid_samples += int((~valid).sum())
        passed = ImuSamples.from_rows(self._screen.push(rows[valid]))
        return [self._level(block) for block in self._resampler.push(passed)]

    def flush(self) -> list[LevelBlock]:
        blocks = self._resampler.push(ImuSamples.from_rows(self._screen.flush()))
        return [self._level(block) for block in blocks + self._resampler.flush()]

    def stretches(self, recording: ImuSamples) -> list[LevelBlock]:
        """A whole recording as one block for each unbroken stretch."""
        runs: list[list[LevelBlock]] = []
        for block in self.push(recording) + self.flush():
            if block.restarted:
                runs.append([])
            runs[-1].append(block)
        return [joined(run) for run in runs]

    def _level(self, block: UniformBlock) -> LevelBlock:
        if block.restarted:
            self._filter = _SteadyHeadingFilter()
        # Given zeros for acceleration, the filter follows the gyroscope alone.
        attitude = self._filter.update(block.acc * bool(self._screen.has_gravity), block.gyro)
        if block.restarted and self._last_attitude is not None:
            # The tilt is found afresh. Any turn went unseen, and none is the best guess.
            turn_rad = yaw_rad((self._last_attitude * attitude[0].inv()).as_matrix())
            self._realignment = Rotation.from_rotvec([0, 0, float(turn_rad)])
        attitude = self._realignment * attitude
        self._last_attitude = attitude[-1]
        start_s = block.first_tick / RATE_HZ
        return LevelBlock(start_s, block.acc, block.gyro, attitude, block.restarted)
