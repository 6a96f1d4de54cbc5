"""Bodies driven by real phones: the IMU is as recorded, the limbs are made up.

A torso that copied the phone's own path would flatter the matcher, so each actor's torso differs
from its phone by a random gain, delay, wobble and choice of which frequencies it shares.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.signal import hilbert

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.recordings.datasets import Recording, recordings
from visinertial_ros.simulation.body import PELVIS_HEIGHT_M, Actor, Gait, pose, swinging_arms
from visinertial_ros.simulation.signals import (
    RATE_HZ,
    Rng,
    band,
    blur,
    derivative,
    integral,
    sampled,
    stride_mean,
    times,
    turned,
    wander,
)

HELD_OUT = ("oxiod-3", "ridi-3", "ridi-7")  # people to choose thresholds on
MARGIN = round(2 * RATE_HZ)  # samples on either side of a clip, for the filters to settle
STEP_HZ = (1.25, 3.2)
MAX_BOB_M = 0.025  # RMS; a phone that moves more is on a swinging arm or leg
ARM_SWINGS = ("swinging", "running-hand")
HOLDS = {"hand": "hand", "hand-raised": "hand", "ear": "ear"}


class Walk:
    """One recording, ready to cut actors from.

    Args:
        align: Correct the optical truth's timing by the IMU. Some training walks are 0.2 s off.
    """

    def __init__(self, recording: Recording, *, align: bool = False) -> None:
        self.recording, self._align = recording, align
        self.placement = recording.row["placement"]
        self.kind = recording.row["dataset"], recording.row["person"], self.placement
        self.seconds = float(recording.row["seconds"])
        self.has_truth = "pos" in recording.row["truth"]

    @cached_property
    def _inertial(self) -> tuple[np.ndarray, np.ndarray]:
        """As far as the IMU tells: the phone's swing about its mean path, and its heading."""
        imu = self.recording.imu
        attitude = AttitudeFilter(RATE_HZ).update(imu.acc, imu.gyro)
        swing_m = band(integral(integral(band(attitude.apply(imu.acc), 0.6, 8.0))), 0.5, 20.0)
        heading_rad = integral(attitude.apply(imu.gyro)[:, 2])
        # Somebody who reads a phone walks where its top and its back point.
        ahead = turned(attitude.apply([0, 1, -1]), -heading_rad)
        ahead = blur(ahead, 3.0)
        return swing_m, heading_rad + np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0])) * (
            not self.has_truth
        )

    def window(self, count: int, rng: Rng) -> slice | None:
        """A random stretch with its margins, or None if the truth has a hole there."""
        spare = len(self.recording.arrays["acc"]) - count - 2 * MARGIN
        if spare < 1:
            return None
        start = int(rng.integers(spare))
        window = slice(start, start + count + 2 * MARGIN)
        whole = not self.has_truth or np.isfinite(self.recording.arrays["pos"][window]).all()
        return window if whole else None

    def actor(self, window: slice, rng: Rng) -> Actor:
        phone_m = (
            self._measured_path(window) if self.has_truth else self._inferred_path(window, rng)
        )
        gait = _gait(phone_m, self._inertial[1][window], self.placement in ARM_SWINGS, rng)
        wrists_m = swinging_arms(gait, rng, HOLDS.get(self.placement, "pocket"))
        if self.placement in ARM_SWINGS:
            swing_m = turned(phone_m - stride_mean(phone_m), -gait.heading_rad)
            wrists_m[:, 1] = swing_m + np.array([0.08, -0.05, -0.45])
        joints = pose(gait, wrists_m, rng)[MARGIN:-MARGIN]
        first = window.start + MARGIN
        imu = self.recording.imu[first : window.stop - MARGIN].shifted(-first / RATE_HZ)
        return Actor(
            joints, imu, self.placement, f"{self.recording.row['file']} at {first / RATE_HZ:.1f} s"
        )

    def _measured_path(self, window: slice) -> np.ndarray:
        path_m = self.recording.arrays["pos"][window]
        if not self._align:
            return path_m
        seen, felt = (
            derivative(band(path_m[:, 2], 0.6, 6.0)),
            derivative(self._inertial[0][window, 2]),
        )
        lags = np.arange(-11, 12)
        lag = lags[np.argmax([np.roll(seen, lag) @ felt for lag in lags])]
        return sampled(path_m, times(len(path_m)) - lag / RATE_HZ)

    def _inferred_path(self, window: slice, rng: Rng) -> np.ndarray:
        """A path that fits the IMU: it turns as the gyroscope says, and advances while it bobs."""
        swing_m, heading_rad = (signal[window] for signal in self._inertial)
        bob_m = blur(np.abs(hilbert(band(swing_m[:, 2], *STEP_HZ))), 0.35)
        speed_mps = rng.uniform(0.9, 1.6) * np.tanh((bob_m - 0.002).clip(0) / 0.013)
        speed_mps *= 1 + 0.08 * wander(rng, len(bob_m), 0.8)
        path_m = integral(turned(np.outer(speed_mps, [1, 0, 0]), stride_mean(heading_rad)))
        return path_m + swing_m


@cache
def load_walks(data: Path, split: str) -> list[Walk]:
    """The recordings in which somebody walks or stands with a phone on them.

    The split "held-out" is the part of the data's `train` that our "train" leaves out.
    """
    return [
        Walk(recording, align=split == "train")
        for recording in recordings(data / "walks", "train" if split == "held-out" else split)
        if (recording.row["person"] in HELD_OUT) == (split == "held-out")
        and recording.row["placement"] not in ("trolley", "hand-moved")
        and not recording.path.stem.endswith(("-sit", "stairs"))
    ]


def walk_actors(walks: list[Walk], count: int, rng: Rng, *, apart_s: float) -> Iterator[Actor]:
    """Actors of `count` samples. Two from one recording start at least `apart_s` apart in it."""
    starts: dict[Walk, list[int]] = {walk: [] for walk in walks}
    refusals = 0
    while refusals < 500:
        walk = walks[rng.integers(len(walks))]
        window = walk.window(count, rng)
        if window and all(abs(window.start - start) >= apart_s * RATE_HZ for start in starts[walk]):
            starts[walk].append(window.start)
            refusals = 0
            yield walk.actor(window, rng)
        refusals += 1
    raise InputError(f"The walks have too few separate stretches of {count / RATE_HZ:.0f} s.")


def _gait(phone_m: np.ndarray, phone_heading_rad: np.ndarray, swung: bool, rng: Rng) -> Gait:
    count = len(phone_m)
    bob_m, step_phase_rad = _torso_bob(phone_m[:, 2], swung, rng)
    path_m = stride_mean(phone_m) * [1, 1, 0]
    velocity_mps = derivative(path_m)
    speed_mps = np.linalg.norm(velocity_mps, axis=1)
    heading_rad = _facing(velocity_mps, stride_mean(phone_heading_rad), rng)
    effort = np.clip(speed_mps / 1.3, 0, 1.2)
    phase_rad = step_phase_rad / 2 + np.pi * rng.integers(2)
    # The torso sways partly as the phone does and partly in its own way.
    shared = 0.0 if swung else np.clip(rng.uniform(-0.2, 1.3), 0, 1)
    own_m = effort[:, None] * np.column_stack(
        [
            -rng.uniform(0.003, 0.012) * np.sin(2 * phase_rad + rng.normal(0, 0.4)),
            rng.uniform(0.008, 0.025) * np.cos(phase_rad + rng.normal(0, 0.4)),
            np.zeros(count),
        ]
    )
    own_m += rng.uniform(0, 0.03) * wander(rng, (count, 3), 0.5) * [1, 1, 0.1]
    pelvis_m = path_m + shared * (phone_m - path_m) + (1 - shared) * turned(own_m, heading_rad)
    pelvis_m -= turned(np.tile(rng.uniform([0, -0.15, 0], [0.2, 0.15, 0]), (count, 1)), heading_rad)
    pelvis_m[:, 2] = PELVIS_HEIGHT_M + bob_m
    return Gait(pelvis_m, heading_rad, phase_rad, effort)


def _torso_bob(height_m: np.ndarray, swung: bool, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """The torso's rise and fall, and the phase of the step (0 at the top)."""
    count, wide_m = len(height_m), band(height_m, 0.5, 7.0)
    frequencies_hz = np.fft.rfftfreq(1024, 1 / RATE_HZ)
    power = np.abs(np.fft.rfft(derivative(wide_m), 1024))
    plausible = (frequencies_hz > STEP_HZ[0]) & (frequencies_hz < STEP_HZ[1])
    step_hz = frequencies_hz[np.argmax(power * plausible)]
    steps_m = band(height_m, 0.65 * step_hz, 1.5 * step_hz)
    bob_m = steps_m + (wide_m - steps_m) * (0 if swung else np.clip(rng.uniform(-0.1, 1.4), 0, 1))
    bob_m *= rng.uniform(0.7, 1.3) * min(1, MAX_BOB_M / (bob_m.std() + 1e-9))
    looseness = rng.random()
    late_s = rng.normal(0, 0.01) + 0.012 * looseness * wander(rng, count, 0.4)
    bob_m = sampled(bob_m, times(count) - late_s) * (1 + 0.15 * looseness * wander(rng, count, 0.4))
    bob_m += 0.3 * looseness * bob_m.std() * wander(rng, count, 0.12)
    return bob_m, np.unwrap(np.angle(hilbert(steps_m)))


def _facing(velocity_mps: np.ndarray, phone_heading_rad: np.ndarray, rng: Rng) -> np.ndarray:
    """Where the chest points: along the path in the long run, with the phone in the short."""
    relative = turned(velocity_mps, -phone_heading_rad)
    relative = blur(relative, rng.uniform(0.1, 2.0)) + 0.1 * relative.mean(axis=0)
    return phone_heading_rad + np.unwrap(np.arctan2(relative[:, 1], relative[:, 0]))
