"""Do these samples look like a phone's, in the units that REP 145 asks for?"""

import numpy as np

from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples

MIN_RATE_HZ = 15.0  # a step's second harmonic is near 4 Hz, and a runner's near 6 Hz
MAX_RATE_HZ = 2000.0
MAX_TURN_RATE_RADPS = 20.0  # a sprinter's hand peaks near 15; a walk in deg/s passes this
MAX_ACCELERATION_MPS2 = 60.0  # an IMU shaken hard by hand averages 52 over a second
SHAKEN_LASTING_MPS2 = 4.0  # real runs keep 3.5 without gravity (one, 9.6) and 8.6 with it
RATE_SLACK = 0.95  # a phone that is asked for 15 Hz delivers 14.7
# No second in 14 hours of real recordings tilts faster than 1 rad/s + 1.5 × the acceleration's
# spread. These leave a margin, and still catch over 99% of moving seconds given in deg/s.
UNFELT_TILT_RADPS = 1.5
TILT_PER_FELT = 2.0


def sample_rate_hz(t: np.ndarray) -> float:
    """Samples per second while they flow: pauses do not lower it, bursts do not raise it."""
    steps = np.diff(np.unique(t))
    flowing = steps[steps <= max(1.0, 10 * float(np.median(steps)))] if len(steps) else steps
    return 1 / float(flowing.mean()) if len(flowing) else 0.0


def has_gravity(acc: np.ndarray) -> bool:
    """False for "linear acceleration", from which the phone has taken gravity out."""
    size = np.linalg.norm(acc, axis=1)
    if not len(acc) or not np.median(size) > GRAVITY_MPS2 * 0.7:
        return False
    # Running or shaking is as strong as gravity, but keeps neither its size nor its direction.
    keeps_size = np.median(np.abs(size - GRAVITY_MPS2)) < 2.0
    return bool(keeps_size or _lasting_mps2(_blocks(acc, 100)) > SHAKEN_LASTING_MPS2)


def problem_with(samples: ImuSamples) -> str | None:
    """Why a second or more of finite samples cannot be used, or None if they can."""
    rate_hz = sample_rate_hz(samples.t)
    if rate_hz < MIN_RATE_HZ * RATE_SLACK:
        return (
            f"the IMU rate is {rate_hz:.3g} Hz and at least {MIN_RATE_HZ:g} Hz is needed: "
            "record at 50 Hz or more, with time in seconds"
        )
    if rate_hz > MAX_RATE_HZ:
        return f"the IMU rate is {rate_hz:.0f} Hz, over the limit of {MAX_RATE_HZ:g} Hz"
    ordered = samples[np.argsort(samples.t, kind="stable")]
    acc, gyro = (_blocks(values, round(rate_hz)) for values in (ordered.acc, ordered.gyro))
    return _acceleration_problem(acc) or _turn_rate_problem(acc, gyro)


def _blocks(values: np.ndarray, length: int) -> np.ndarray:
    """(N, 3) as (blocks, length, 3), or as one shorter block."""
    length = min(length, len(values))
    return values[: len(values) // length * length].reshape(-1, length, 3)


def _lasting_mps2(acc: np.ndarray) -> float:
    """Over a block a body's own acceleration cancels, and what is left is gravity."""
    return float(np.median(np.linalg.norm(acc.mean(axis=1), axis=1)))


def _acceleration_problem(acc: np.ndarray) -> str | None:
    """`acc` is in blocks of a second."""
    typical = float(np.median(np.linalg.norm(acc, axis=2).mean(axis=1)))
    lasting = _lasting_mps2(acc)
    if typical > MAX_ACCELERATION_MPS2 or lasting > max(2.8 * GRAVITY_MPS2, 0.95 * typical):
        return f"acceleration is typically {typical:.0f}, too large for m/s²: check its unit"
    # With gravity removed, setting off also gives a lasting 1 m/s², but not for long.
    tolerance = 0.2 if len(acc) >= 10 else 0.1
    if abs(lasting - 1) < tolerance and lasting > (1 - tolerance) * typical:
        return f"acceleration is typically {typical:.2f}, which looks like g: multiply by 9.81"
    return None


def _turn_rate_problem(acc: np.ndarray, gyro: np.ndarray) -> str | None:
    fast = float(np.percentile(np.linalg.norm(gyro, axis=2), 95))
    if fast > MAX_TURN_RATE_RADPS or _tilts_unfelt(acc, gyro):
        return f"the gyroscope reaches {fast:.0f}, which looks like deg/s: convert to rad/s"
    return None


def _tilts_unfelt(acc: np.ndarray, gyro: np.ndarray) -> bool:
    """A phone that really tilts swings gravity across its accelerometer."""
    if not has_gravity(acc.reshape(-1, 3)):
        return False
    up = acc.mean(axis=1, keepdims=True)
    up /= np.linalg.norm(up, axis=2, keepdims=True) + 1e-9
    tilt_radps = np.sqrt(np.mean(np.sum(np.cross(gyro, up) ** 2, axis=2), axis=1))
    felt_mps2 = np.sqrt(acc.var(axis=1).sum(axis=1))
    return bool(np.median(tilt_radps) > UNFELT_TILT_RADPS + TILT_PER_FELT * np.median(felt_mps2))
