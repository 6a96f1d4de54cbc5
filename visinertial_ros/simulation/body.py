"""A 17-joint body: posing it, and where a pose detector would put its keypoints."""

from dataclasses import dataclass, replace

import numpy as np

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.simulation.signals import Rng, sampled, times, turned, unit

# Rows of `joints`, as in the motion-capture files. Pairs are left, right.
PELVIS, NECK, HEAD = 0, 1, 2
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES, TOES = ([k, k + 1] for k in range(3, 17, 2))

PELVIS_HEIGHT_M = 0.92
ARM_M, LEG_M = 0.56, 0.87
SIDES = np.array([1.0, -1.0])
UP = np.array([0.0, 0.0, 1.0])

# Where the right wrist rests, from its shoulder: ahead, left, up.
HOLDS = {"hand": (0.3, 0.1, -0.25), "ear": (0.06, 0.08, 0.13)}


@dataclass(frozen=True)
class Actor:
    """A moving body and what its phone felt.

    Attributes:
        joints: (T, 17, 3) metres at the simulator's rate, with z up and the floor at 0.
        imu: On the same clock as the joints.
        placement: Where the phone is.
        source: What drives the body, for the record.
    """

    joints: np.ndarray
    imu: ImuSamples
    placement: str
    source: str

    def mirrored(self) -> "Actor":
        order = [PELVIS, NECK, HEAD, *(k + 1 if k % 2 else k - 1 for k in range(3, 17))]
        flip = np.array([1, -1, 1])
        imu = ImuSamples(self.imu.t, self.imu.acc * flip, self.imu.gyro * -flip)
        return replace(self, joints=self.joints[:, order] * flip, imu=imu)

    def hurried(self, factor: float, count: int) -> "Actor":
        """The first `count` samples of the same motion, played `factor` times as fast."""
        joints = sampled(self.joints, times(count) * factor)
        imu = ImuSamples(self.imu.t / factor, self.imu.acc, self.imu.gyro * factor)
        return replace(self, joints=joints, imu=imu[imu.t < times(count)[-1]])


@dataclass(frozen=True)
class Gait:
    """What the legs and torso do; everything is per sample.

    Attributes:
        pelvis_m: (T, 3) in the world.
        heading_rad: Where the chest faces.
        phase_rad: Grows by 2π with each stride of two steps; the body is highest at multiples of π.
        effort: The size of the legs' swing: 0 standing, 1 for a brisk walk.
    """

    pelvis_m: np.ndarray
    heading_rad: np.ndarray
    phase_rad: np.ndarray
    effort: np.ndarray


def swinging_arms(gait: Gait, rng: Rng, placement: str) -> np.ndarray:
    """(T, 2, 3) wrists from their shoulders. Arms swing against the legs, or hold the phone."""
    size = rng.uniform(0.05, 0.5) * gait.effort
    angle = -np.outer(size * np.sin(gait.phase_rad + rng.normal(0, 0.3)), SIDES) + 0.1
    outward = np.broadcast_to(0.08 * SIDES, angle.shape)
    wrists = 0.96 * ARM_M * np.stack([np.sin(angle), outward, -np.cos(angle)], axis=-1)
    if placement in HOLDS:
        wrists[:, 1] = HOLDS[placement] + rng.normal(0, 0.02, 3)
    return wrists


def pose(gait: Gait, wrists_m: np.ndarray, rng: Rng) -> np.ndarray:
    """(T, 17, 3) joints in the world. Knees and elbows follow from feet and wrists."""
    joints = np.zeros((len(gait.effort), 17, 3))
    crouch_m = np.clip(PELVIS_HEIGHT_M - gait.pelvis_m[:, 2] - 0.06, 0, None)
    lean_rad = 0.05 * gait.effort + rng.uniform(0.2, 1.2) * crouch_m
    spine = np.column_stack([np.sin(lean_rad), np.zeros_like(lean_rad), np.cos(lean_rad)])
    trunk_m = rng.uniform(0.47, 0.57)
    joints[:, NECK], joints[:, HEAD] = trunk_m * spine, (trunk_m + 0.17) * spine
    across = np.outer(SIDES, [0, 1, 0])
    twist = rng.uniform(0.02, 0.12) * gait.effort * np.sin(gait.phase_rad)
    shoulders = turned(np.broadcast_to(0.18 * across, (len(twist), 2, 3)), twist)
    joints[:, SHOULDERS] = joints[:, NECK, None] - 0.04 * UP + shoulders
    reach = np.minimum(1, 0.99 * ARM_M / np.linalg.norm(wrists_m, axis=-1, keepdims=True))
    joints[:, WRISTS] = joints[:, SHOULDERS] + wrists_m * reach
    joints[:, ELBOWS] = _hinge(
        joints[:, SHOULDERS], joints[:, WRISTS], ARM_M, 0.4 * across - [0.7, 0, 0.6]
    )
    joints[:, HIPS] = 0.09 * across
    swing = np.outer(gait.effort * np.sin(gait.phase_rad), SIDES)
    lift = np.outer(gait.effort * np.cos(gait.phase_rad + 0.4), SIDES).clip(0)
    ankle_z = 0.08 + 0.16 * lift - gait.pelvis_m[:, 2:]
    joints[:, ANKLES] = np.stack([0.33 * swing, 0 * swing, ankle_z], axis=-1) + 0.09 * across
    joints[:, KNEES] = _hinge(joints[:, HIPS], joints[:, ANKLES], LEG_M, np.array([1, 0, 0.2]))
    joints[:, TOES] = joints[:, ANKLES] + [0.16, 0, -0.04]
    return turned(joints, gait.heading_rad) + gait.pelvis_m[:, None]


def _hinge(start: np.ndarray, end: np.ndarray, length_m: float, towards: np.ndarray) -> np.ndarray:
    """The middle joint of a limb of two equal bones, bent `towards` a direction."""
    axis = unit(end - start)
    slack = (length_m**2 - ((end - start) ** 2).sum(axis=-1, keepdims=True)) / 4
    bend = unit(towards - (towards * axis).sum(axis=-1, keepdims=True) * axis)
    # A smooth floor on the slack: a limb that snapped straight would jolt the phone on it.
    return (start + end) / 2 + bend * np.sqrt(0.003 * np.logaddexp(0, slack / 0.003))


def leftward(joints: np.ndarray) -> np.ndarray:
    """(..., 3) level unit vectors from the right side of the body to the left."""
    left, right = zip(SHOULDERS, HIPS, strict=True)
    return unit((joints[..., left, :] - joints[..., right, :]).sum(axis=-2) * [1, 1, 0])


def coco_points(joints: np.ndarray) -> np.ndarray:
    """(..., 17, 3) where COCO's keypoints are on the body."""
    left = leftward(joints)
    ahead, head = np.cross(left, UP), joints[..., HEAD, :]
    face = [head + 0.1 * ahead - 0.02 * UP]
    face += [head + 0.08 * ahead + 0.035 * side * left + 0.015 * UP for side in SIDES]
    face += [head + 0.075 * side * left for side in SIDES]
    return np.concatenate([np.stack(face, axis=-2), joints[..., SHOULDERS[0] : TOES[0], :]], -2)
