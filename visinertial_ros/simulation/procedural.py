"""Made-up people who walk, turn, stop, wait and gesture, with a virtual phone."""

from dataclasses import dataclass

import numpy as np

from visinertial_ros.simulation.body import PELVIS_HEIGHT_M, Actor, Gait, pose, swinging_arms
from visinertial_ros.simulation.phone import virtual_imu
from visinertial_ros.simulation.signals import (
    Rng,
    blur,
    episodes,
    integral,
    times,
    turned,
    wander,
)


@dataclass(frozen=True)
class Habits:
    """How somebody moves. Actors with the same habits are the hardest to tell apart.

    Attributes:
        turning: The usual size of their turn rate, in rad/s.
        regularity: From 0 to 1; at 1 every step is nearly like the last.
        stops: They now and then stand for a few seconds.
    """

    cadence_hz: float
    speed_mps: float
    turning: float
    regularity: float
    stops: bool

    @classmethod
    def draw(cls, rng: Rng) -> "Habits":
        cadence_hz = rng.uniform(1.3, 2.2) if rng.random() < 0.93 else rng.uniform(2.3, 3.0)
        return cls(
            cadence_hz=cadence_hz,
            speed_mps=cadence_hz * rng.uniform(0.35, 0.8),
            turning=rng.choice([0.03, 0.2, 0.5, 0.8]),
            regularity=rng.random(),
            stops=rng.random() < 0.5,
        )

    @classmethod
    def about_a_room(cls, rng: Rng) -> "Habits":
        """Somebody who strolls and turns a lot, and so tends to stay in view."""
        cadence_hz = rng.uniform(1.5, 2.0)
        return cls(
            cadence_hz, cadence_hz * rng.uniform(0.4, 0.55), 0.7, rng.random(), rng.random() < 0.5
        )


def walker(count: int, habits: Habits, placement: str, rng: Rng) -> Actor:
    """Somebody who walks about for `count` samples."""
    going = episodes(rng, count, (2, 12), (0.7, 5)) if habits.stops else np.ones(count)
    gait = _gait(blur(going, rng.uniform(0.2, 0.45)), habits, rng)
    wrists_m = swinging_arms(gait, rng, placement)
    if rng.random() < 0.15:
        wrists_m = _gestures(wrists_m, rng, sides=[1] if placement == "swinging" else [0])
    joints = pose(gait, wrists_m, rng)
    return Actor(joints, virtual_imu(joints, placement, rng), placement, "procedural walker")


def stander(count: int, placement: str, rng: Rng, *, lively: bool) -> Actor:
    """Somebody who stays on the spot: waiting or, if `lively`, waving, bending and stepping."""
    habits = Habits(rng.uniform(1.3, 3.0), 0.0, rng.choice([0.02, 0.15]), rng.random(), True)
    legs_work = lively and rng.random() < (0.9 if placement == "pocket" else 0.2)
    stepping = legs_work and rng.random() < 0.4
    going = blur(episodes(rng, count, (1.5, 5), (0.5, 2)), 0.2) * stepping
    gait = _gait(going, habits, rng)
    if legs_work and not stepping:
        down = blur(episodes(rng, count, (0.6, 2.5), (0.8, 3)), rng.uniform(0.15, 0.4))
        shift_m = np.outer(down, [rng.uniform(-0.3, 0.4), 0, -rng.uniform(0.15, 0.45)])
        gait.pelvis_m[:] += turned(shift_m, gait.heading_rad)
    wrists_m = resting_m = swinging_arms(gait, rng, placement)
    if lively and (placement == "swinging" or rng.random() < 0.3):
        wrists_m = _gestures(resting_m, rng, sides=[1] if rng.random() < 0.5 else [0, 1])
        recoil_m = -rng.uniform(-0.05, 0.06) * (wrists_m - resting_m).sum(axis=1) * [1, 1, 0.3]
        gait.pelvis_m[:] += turned(recoil_m, gait.heading_rad)
    joints = pose(gait, wrists_m, rng)
    return Actor(joints, virtual_imu(joints, placement, rng), placement, "procedural stander")


def _gait(going: np.ndarray, habits: Habits, rng: Rng) -> Gait:
    """`going` runs from 0, standing, to 1, at the usual pace."""
    count, irregular = len(going), 1.25 - habits.regularity
    pace = going * (1 + 0.1 * irregular * wander(rng, count, 1.0))
    cadence_hz = habits.cadence_hz * (
        0.7 + 0.3 * pace + 0.025 * irregular * wander(rng, count, 0.25)
    )
    phase_rad = np.pi * integral(cadence_hz) + rng.uniform(0, 2 * np.pi)
    turn_radps = habits.turning * wander(rng, count, rng.uniform(0.4, 1.2)) * (0.4 + 0.6 * going)
    heading_rad = integral(turn_radps) + rng.uniform(0, 2 * np.pi)
    path_m = integral(turned(np.outer(habits.speed_mps * pace, [1, 0, 0]), heading_rad))

    # The body vaults over each leg: highest and slowest at mid-stance, leaning onto that leg.
    vigour = pace**1.5 * (1 + 0.16 * irregular * wander(rng, count, 0.25))
    bob = np.cos(2 * phase_rad) + rng.uniform(0, 0.1) * np.cos(4 * phase_rad + rng.normal(2, 1))
    bob += rng.normal(0, 0.15) * np.cos(phase_rad + rng.uniform(0, np.pi))
    swing_m = vigour[:, None] * np.column_stack(
        [
            -rng.uniform(0.003, 0.014) * np.sin(2 * phase_rad + rng.normal(0, 0.4)),
            rng.uniform(0.01, 0.03) * np.cos(phase_rad + rng.normal(0, 0.3)),
            (rng.uniform(0.006, 0.016) + 0.008 * habits.speed_mps) * bob,
        ]
    )
    fidget_m = rng.uniform(0.001, 0.02) * wander(rng, (count, 3), 0.6) * [1, 1, 0.15]
    pelvis_m = path_m + turned(swing_m, heading_rad) + fidget_m + [0, 0, PELVIS_HEIGHT_M]
    effort = pace * np.clip(0.9 * habits.speed_mps / habits.cadence_hz + 0.35, 0.5, 1.1)
    return Gait(pelvis_m, heading_rad, phase_rad, effort)


def _gestures(resting_m: np.ndarray, rng: Rng, sides: list[int]) -> np.ndarray:
    """Wrists that now and then rise to reach, point or wave."""
    count, wrists_m = len(resting_m), resting_m.copy()
    raised = blur(episodes(rng, count, (1, 5), (0.3, 2.5)), rng.uniform(0.1, 0.3))[:, None]
    mirror = rng.random() < 0.5
    for index, side in enumerate(sides):
        if index == 0 or not mirror:
            phase_rad = (
                2 * np.pi * rng.uniform(0.5, 2.8) * (times(count) + 0.1 * wander(rng, count, 0.7))
            )
            wave_m = np.sin(phase_rad[:, None] + rng.uniform(0, np.pi, 3)) * rng.uniform(0, 0.15, 3)
            reach_m = rng.uniform(0.02, 0.2) * wander(rng, (count, 3), rng.uniform(0.12, 0.4))
            target_m = rng.uniform([0.15, -0.25, -0.25], [0.4, 0.15, 0.3]) + reach_m
            target_m += wave_m * (rng.random() < 0.6)
            target_m /= (1 + (np.linalg.norm(target_m, axis=1, keepdims=True) / 0.54) ** 6) ** (
                1 / 6
            )
        flip = [1, 1 if side else -1, 1]
        wrists_m[:, side] += raised * (target_m * flip - resting_m[:, side])
    return wrists_m
