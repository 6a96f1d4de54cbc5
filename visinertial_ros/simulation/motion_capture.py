"""Bodies driven by motion capture: the limbs are real, the IMU is virtual."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from visinertial_ros.recordings.datasets import Recording
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.phone import virtual_imu
from visinertial_ros.simulation.signals import RATE_HZ, Rng, times

# Capture jitter, differentiated twice, would drown the motion. Markerless capture has more.
SMOOTHING_S = {"cmu": 0.025, "reactidle": 0.1}


def captured_actor(clip: Recording, count: int, placement: str, rng: Rng) -> Actor:
    """An actor of `count` samples from a random part of a clip, or of fewer from a short clip."""
    rate_hz, joints = float(clip.arrays["rate_hz"]), clip.arrays["joints"]
    needed = round(count * rate_hz / RATE_HZ) + 2
    start = rng.integers(max(1, len(joints) - needed))
    sigma = SMOOTHING_S.get(clip.path.parent.name, 0.04) * rate_hz
    joints = gaussian_filter1d(joints[start : start + needed], sigma, axis=0, mode="nearest")
    t, settle_s = np.arange(len(joints)) / rate_hz, 2 * sigma / rate_hz
    wanted = times(count) + settle_s
    joints = CubicSpline(t, joints)(wanted[wanted < t[-1] - settle_s])
    return Actor(joints, virtual_imu(joints, placement, rng), placement, clip.row["file"])
