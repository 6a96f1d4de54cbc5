"""Do these samples look like a phone's, in the units that REP 145 asks for?"""

import numpy as np

from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples

MIN_RATE_HZ = 15.0  # a step's second harmonic is near 4 Hz, and a runner's near 6 Hz
MAX_RATE_HZ = 2000.0
MAX_TURN_RATE_RADPS = 20.0  # a sprinter's hand peaks near 15; a walk in deg/s passes this


def sample_rate_hz(t: np.ndarray) -> float:
    """Samples per second while they flow: pauses do not lower it, bursts do not raise it."""
    steps = np.diff(np.unique(t))
    flowing = steps[steps <= max(1.0, 10 * float(np.median(steps)))] if len(steps) else steps
    return 1 / float(flowing.mean()) if len(flowing) else 0.0


def has_gravity(acc: np.ndarray) -> bool:
    """False for "linear acceleration", from which the phone has taken gravity out."""
    return bool(np.median(np.linalg.norm(acc, axis=1)) > GRAVITY_MPS2 * 0.7)


def problem_with(samples: ImuSamples) -> str | None:
    """Why a second or more of finite samples cannot be used, or None if they can."""
    rate_hz = sample_rate_hz(samples.t)
    if rate_hz < MIN_RATE_HZ:
        return (
            f"the IMU rate is {rate_hz:.3g} Hz and at least {MIN_RATE_HZ:g} Hz is needed: "
            "record at 50 Hz or more, with time in seconds"
        )
    if rate_hz > MAX_RATE_HZ:
        return f"the IMU rate is {rate_hz:.0f} Hz, over the limit of {MAX_RATE_HZ:g} Hz"
    size = np.linalg.norm(samples.acc, axis=1)
    typical = float(np.median(size))
    if typical > 2.5 * GRAVITY_MPS2:
        return f"acceleration is typically {typical:.0f}, too large for m/s²: check its unit"
    # Without gravity, acceleration points every way; in g, it keeps a length of about 1.
    steady = np.linalg.norm(samples.acc[: round(rate_hz)].mean(axis=0)) > 0.6
    if 0.85 < typical < 1.25 and steady and np.percentile(size, 10) > 0.5:
        return f"acceleration is typically {typical:.2f}, which looks like g: multiply by 9.81"
    fast = float(np.percentile(np.linalg.norm(samples.gyro, axis=1), 95))
    if fast > MAX_TURN_RATE_RADPS:
        return f"the gyroscope reaches {fast:.0f}, which looks like deg/s: convert to rad/s"
    return None
