"""A virtual phone on a body, and the ways real phones fall short of it."""

import numpy as np
from scipy.signal import bilinear, lfilter
from scipy.spatial.transform import Rotation

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples
from visinertial_ros.simulation import body
from visinertial_ros.simulation.signals import (
    RATE_HZ,
    Rng,
    blur,
    derivative,
    sampled,
    times,
    unit,
    wander,
)


def virtual_imu(joints: np.ndarray, placement: str, rng: Rng) -> ImuSamples:
    """What a phone carried on this body measures."""
    position_m, attitude = _phone_path(joints, placement, rng)
    attitude = attitude * _grip(placement, rng)
    acceleration = np.diff(position_m, 2, axis=0) * RATE_HZ**2
    force = np.pad(acceleration, ((1, 1), (0, 0)), "edge") + GRAVITY_MPS2 * body.UP
    turns = (attitude[:-2].inv() * attitude[2:]).as_rotvec() * RATE_HZ / 2
    acc, gyro = attitude.inv().apply(force), np.pad(turns, ((1, 1), (0, 0)), "edge")
    # Footfalls rattle a phone in proportion to how hard it moves.
    jolts = blur(np.linalg.norm(force - GRAVITY_MPS2 * body.UP, axis=1), 0.2)[:, None]
    acc += rng.normal(0, 0.05, 3) + rng.normal(size=acc.shape) * (
        0.02 + rng.uniform(0, 0.3) * jolts
    )
    gyro += rng.normal(0, 0.005, 3) + rng.normal(0, 0.005, gyro.shape)
    return ImuSamples(times(len(joints)), acc, gyro)


def _phone_path(joints: np.ndarray, placement: str, rng: Rng) -> tuple[np.ndarray, Rotation]:
    left = body.leftward(joints)
    heading_rad = np.unwrap(np.arctan2(-left[:, 0], left[:, 1]))
    if placement in ("hand", "ear", "bag"):  # an arm or a strap evens out the torso's twist
        heading_rad = blur(heading_rad, rng.uniform(0.03, 0.3))
    attitude = Rotation.from_rotvec(np.outer(heading_rad, body.UP))
    hip, knee = joints[:, body.HIPS[1]], joints[:, body.KNEES[1]]
    elbow, wrist = joints[:, body.ELBOWS[1]], joints[:, body.WRISTS[1]]
    if placement == "pocket":
        position_m = hip + rng.uniform(0.15, 0.7) * (knee - hip)
        attitude = _along(knee - hip, attitude, twist=rng.uniform(0, 0.2), rng=rng)
    elif placement == "swinging":
        position_m = wrist + rng.uniform(-0.1, 0.3) * (wrist - elbow)
        attitude = _along(wrist - elbow, attitude, twist=rng.uniform(0, 0.8), rng=rng)
    elif placement == "chest":
        position_m = joints[:, body.NECK]
    else:
        anchor = hip - 0.12 * left if placement == "bag" else wrist
        position_m = _sprung(anchor, rng.uniform(3.5, 12), rng.uniform(0.25, 0.7))
    pace = blur(np.linalg.norm(derivative(position_m), axis=1), 0.3).clip(0, 1)[:, None]
    looseness = rng.uniform(0, 1) * (0.3 if placement == "chest" else 1)
    wobble_rad = 0.025 * pace * wander(rng, position_m.shape, 0.07)
    wobble_rad += 0.1 * (0.1 + pace) * wander(rng, position_m.shape, 0.7)
    slip_m = 0.002 * (0.05 + pace) * wander(rng, position_m.shape, 0.08)
    return position_m + looseness * slip_m, attitude * Rotation.from_rotvec(looseness * wobble_rad)


def _along(limb: np.ndarray, heading: Rotation, *, twist: float, rng: Rng) -> Rotation:
    """The attitude of a bone. Joint positions do not tell its roll, so that is made up."""
    resting = unit(np.array([0.7, 0, -0.7]))
    direction = heading.inv().apply(unit(limb))
    swing = Rotation.from_quat(
        np.column_stack([np.cross(resting, direction), 1.001 + direction @ resting])
    )
    activity = blur(np.linalg.norm(derivative(direction), axis=1), 0.15).clip(0, 2) / 2
    roll_rad = twist * activity * wander(rng, len(limb), 0.2)
    return heading * swing * Rotation.from_rotvec(np.outer(roll_rad, resting))


def _sprung(anchor_m: np.ndarray, natural_hz: float, damping: float) -> np.ndarray:
    """A mass that hangs from the anchor on a spring and a damper."""
    omega = 2 * np.pi * natural_hz
    stretch = bilinear([-1], [1, 2 * damping * omega, omega**2], RATE_HZ)
    return anchor_m + lfilter(*stretch, derivative(derivative(anchor_m)), axis=0)


def _grip(placement: str, rng: Rng) -> Rotation:
    if placement == "hand":  # screen up, tilted towards the face
        return Rotation.from_euler("xz", [rng.uniform(0.1, 1.0), rng.normal(-np.pi / 2, 0.2)])
    return Rotation.from_quat(rng.normal(size=4))


def without_gyroscope(imu: ImuSamples) -> ImuSamples:
    return ImuSamples(imu.t, imu.acc, np.zeros_like(imu.gyro))


def without_gravity(imu: ImuSamples) -> ImuSamples:
    """What a phone calls linear acceleration, from uniform samples."""
    attitude = AttitudeFilter(1 / float(np.median(np.diff(imu.t)))).update(imu.acc, imu.gyro)
    return ImuSamples(imu.t, imu.acc - attitude.inv().apply(GRAVITY_MPS2 * body.UP), imu.gyro)


def as_on_a_gimbal(imu: ImuSamples, rng: Rng) -> ImuSamples:
    """A sensor that stays level and is heavily smoothed: little is left but the bob."""
    attitude = AttitudeFilter(1 / float(np.median(np.diff(imu.t)))).update(imu.acc, imu.gyro)
    acc = blur(attitude.apply(imu.acc), rng.uniform(0.005, 0.05)) * [*rng.random(2) ** 2, 1]
    gyro = rng.normal(0, rng.choice([0, 0.003, 0.02]), imu.gyro.shape)
    return ImuSamples(imu.t, acc + rng.normal(0, rng.uniform(0, 0.15), acc.shape), gyro)


def at_rate(imu: ImuSamples, rate_hz: float, rng: Rng) -> ImuSamples:
    """Uniform samples taken again at another rate, with a phone's uneven timing."""
    t = np.arange(0, imu.t[-1] - imu.t[0], 1 / rate_hz)
    t += rng.uniform(0, 0.4 / rate_hz, len(t))
    rows = sampled(imu.rows, t, 1 / float(np.median(np.diff(imu.t))))
    return ImuSamples.from_rows(rows)
