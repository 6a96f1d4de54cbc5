"""More people than were recorded: each change follows the physics, and so do its labels."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import resample
from scipy.spatial.transform import Rotation

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.inertial.samples import GRAVITY_MPS2
from visinertial_ros.odometry.features import RATE_HZ
from visinertial_ros.training.odometry.examples import Example, not_walking

_UP_MPS2 = np.array([0.0, 0.0, GRAVITY_MPS2])
_STRIDE_SAMPLES = round(RATE_HZ)
# Standard deviations of logarithms, chosen on people held out of the training split.
_TEMPO_SPREAD, _SIZE_SPREAD, _VIGOUR_SPREAD, _WOBBLE_SPREAD = 0.08, 0.015, 0.05, 0.05
_STEP_LENGTH_EXPONENT = 0.8  # step length grows almost in proportion to cadence


def varied_crop(example: Example, samples: int, rng: np.random.Generator) -> Example:
    """A stretch of `example` as another person with another phone might have recorded it."""
    tempo = np.exp(rng.normal(0, _TEMPO_SPREAD))
    source = min(round(samples * tempo / 8) * 8, len(example.level))
    start = int(rng.integers(len(example.level) - source + 1))
    crop = _retimed(example, start, source, samples)
    crop = _another_body(crop, (source / samples) ** _STEP_LENGTH_EXPONENT, rng)
    crop = _mirrored(crop) if rng.random() < 0.5 else crop
    _imitate_another_phone(crop.level, rng)
    return crop


def _retimed(example: Example, start: int, source: int, samples: int) -> Example:
    """The same path at another tempo: rates scale with it, and acceleration with its square."""
    tempo = source / samples
    level = resample(example.level[start : start + source], samples)
    level[:, :3] = (level[:, :3] - _UP_MPS2) * tempo**2 + _UP_MPS2
    level[:, 3:] *= tempo
    rows = start + (np.arange(samples) * tempo).astype(int)
    return Example(
        level, example.speed_mps[rows] * tempo, example.direction[rows], example.walking[rows]
    )


def _another_body(crop: Example, step: float, rng: np.random.Generator) -> Example:
    """Steps `step` times as long. Merely bouncing, swaying or wobbling more gets nobody further."""
    size = step * np.exp(rng.normal(0, _SIZE_SPREAD))
    sway, bounce = np.exp(rng.normal(0, _VIGOUR_SPREAD, 2))
    wobble = step * np.exp(rng.normal(0, _WOBBLE_SPREAD))  # a longer step swings limbs wider
    motion = crop.level - np.append(_UP_MPS2, [0, 0, 0])
    course = gaussian_filter1d(motion, _STRIDE_SAMPLES / 3, axis=0, truncate=2.5)
    motion = course + (motion - course) * [sway, sway, bounce, wobble, wobble, wobble]
    motion[:, :3] = motion[:, :3] * size + _UP_MPS2
    return Example(motion, crop.speed_mps * size, crop.direction, crop.walking)


def _mirrored(crop: Example) -> Example:
    level = crop.level * [1, -1, 1, -1, 1, -1]  # a turn rate mirrors the opposite way
    return Example(level, crop.speed_mps, crop.direction.conj(), crop.walking)


def _imitate_another_phone(level: np.ndarray, rng: np.random.Generator) -> None:
    """Add, in place, a bias, noise, a low rate, and turns of the phone that the walker skips."""
    level[:, :3] += rng.normal(0, 0.06, 3) + rng.normal(0, rng.uniform(0, 0.06), (len(level), 3))
    if rng.random() < 0.2:
        level[:] = gaussian_filter1d(level, rng.uniform(0.4, 1.4), axis=0)
    if level[:, 3:].any() and rng.random() < 0.12:
        t = np.arange(len(level)) / RATE_HZ
        spread_s, angle_rad = rng.uniform(0.2, 1.0), rng.normal(0, 1.0)
        pulse = np.exp(-0.5 * ((t - rng.uniform(0, t[-1])) / spread_s) ** 2)
        level[:, 5] += angle_rad * pulse / pulse.sum() * RATE_HZ


def fiddling(seconds: float, rng: np.random.Generator) -> Example:
    """A simulated phone that is turned, waved, shaken or rattled, and goes nowhere."""
    t = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    attitude = Rotation.from_rotvec(_hand_motion(t, rng.uniform(0, 1) ** 3, 4.0, rng))
    if rng.random() < 0.3:  # a swivel chair, or a turn on the spot
        swivel_rad = rng.normal(0, 0.8) * t + _hand_motion(t, rng.uniform(0, 1), 2.0, rng)[:, 0]
        attitude = Rotation.from_rotvec(np.outer(swivel_rad, [0, 0, 1])) * attitude
    gyro = (attitude[:-1].inv() * attitude[1:]).as_rotvec() * RATE_HZ
    position_m = _hand_motion(t, 0.25 * rng.uniform(0, 1) ** 3, 1.0, rng)
    position_m += attitude.apply(
        rng.normal(0, rng.uniform(0, 0.15), 3)
    )  # the phone is off the wrist's axis
    acc = attitude[1:-1].inv().apply(np.diff(position_m, 2, axis=0) * RATE_HZ**2 + _UP_MPS2)
    gyro = (gyro[1:] + gyro[:-1]) / 2
    if rng.random() < 0.25:  # an engine, or a noisy sensor
        rattle_mps2 = rng.uniform(0, 0.6)
        acc += rng.normal(0, rattle_mps2, acc.shape)
        gyro += rng.normal(0, rattle_mps2 * rng.uniform(0, 0.25), gyro.shape)
    estimate = AttitudeFilter(RATE_HZ).update(acc, gyro)
    return not_walking(np.hstack([estimate.apply(acc), estimate.apply(gyro)]))


def _hand_motion(
    t: np.ndarray, size: float, max_rate: float, rng: np.random.Generator
) -> np.ndarray:
    """(N, 3) wandering or rhythmic motion of about `size`, in bursts, slowed to `max_rate`."""
    motion = gaussian_filter1d(rng.normal(size=(len(t), 3)), rng.uniform(4, 30), axis=0)
    motion *= rng.uniform(0.2, 1, 3) / motion.std()
    if rng.random() < 0.4:
        phase = 2 * np.pi * rng.uniform(0.5, 5) * t + motion[:, 0] * rng.uniform(0, 1)
        motion = 0.2 * motion + np.outer(np.sin(phase), rng.normal(size=3))
    bursts = gaussian_filter1d(rng.normal(size=len(t)), 2 * RATE_HZ) > rng.uniform(-0.1, 0.03)
    motion *= size * uniform_filter1d(gaussian_filter1d(bursts * 1.0, 8), 15)[:, None]
    return motion / max(1.0, np.diff(motion, axis=0).std() * RATE_HZ / max_rate * 2)
