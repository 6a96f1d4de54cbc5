"""Made-up phone signals whose truth is known, for tests that need no recordings."""

import numpy as np
from scipy.spatial.transform import Rotation

from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples

UP = np.array([0, 0, GRAVITY_MPS2])


def measured(position_m, attitude, rate_hz):
    """What a slightly noisy phone reads along a path of (N, 3) positions and N attitudes."""
    rng = np.random.default_rng(0)
    acc = attitude[1:-1].inv().apply(np.diff(position_m, 2, axis=0) * rate_hz**2 + UP)
    gyro = (attitude[:-2].inv() * attitude[2:]).as_rotvec() * rate_hz / 2
    acc, gyro = acc + rng.normal(0, 0.02, acc.shape), gyro + rng.normal(0, 0.002, gyro.shape)
    return ImuSamples(np.arange(len(acc)) / rate_hz, acc, gyro)


def standing(seconds, rate_hz=50.0):
    count = round(seconds * rate_hz) + 2
    return measured(np.zeros((count, 3)), Rotation.identity(count), rate_hz)


def walking(seconds, rate_hz=50.0, turn_radps=0.0):
    """A phone held level by someone who sets off along its x axis at 1.2 m/s."""
    t = np.arange(round(seconds * rate_hz) + 2) / rate_hz
    step, stride = 2 * np.pi * 1.8 * t, np.pi * 1.8 * t
    heading = Rotation.from_rotvec(np.outer(turn_radps * t, [0, 0, 1]))
    course_m = np.cumsum(heading.apply([1.2, 0, 0]), axis=0) / rate_hz
    # The body vaults over the stance leg: it is slowest at the top.
    bob_m = 0.018 * np.cos(step) + 0.001 * np.sin(2 * step)
    gait_m = np.column_stack([-0.008 * np.sin(step + 0.4), 0.018 * np.sin(stride), bob_m])
    rocking_rad = np.column_stack(
        [0.02 * np.sin(stride), 0.015 * np.sin(step), 0.04 * np.cos(stride)]
    )
    attitude = heading * Rotation.from_rotvec(rocking_rad)
    return measured(course_m + heading.apply(gait_m), attitude, rate_hz)


def moved_by(offset_m, seconds=1.5, turn_rad=(0, 0, 0), rest_s=3.0, rate_hz=100.0):
    """Rest, one smooth move during which the phone also turns, and rest."""
    t = np.arange(round((seconds + 2 * rest_s) * rate_hz)) / rate_hz
    part = np.clip((t - rest_s) / seconds, 0, 1)
    done = part - np.sin(2 * np.pi * part) / (2 * np.pi)
    return measured(
        np.outer(done, offset_m), Rotation.from_rotvec(np.outer(done, turn_rad)), rate_hz
    )


def joined(*parts):
    return ImuSamples.from_rows(np.vstack([part.rows for part in parts]))
