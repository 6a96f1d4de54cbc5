"""What the gait network sees: level motion, in axes that turn with the phone about gravity.

Walking straight or round a corner, "ahead" stays put in these axes, so the network can average
its evidence for the direction of travel over many steps.
"""

from dataclasses import dataclass

import numpy as np

from visinertial_ros.inertial.samples import GRAVITY_MPS2

RATE_HZ = 50.0
SAMPLES_PER_FRAME = 5
FRAME_S = SAMPLES_PER_FRAME / RATE_HZ
_ACC_SCALE_MPS2 = 2.0  # with 1 rad/s, the typical size of a walk's signal


@dataclass(frozen=True)
class Frames:
    """Uniform samples in groups of `SAMPLES_PER_FRAME`.

    Attributes:
        scalars: (T, 10) acceleration along gravity and turn rate about it.
        vectors: (2, T, 10) x and y of horizontal acceleration and of the rate of tilt.
        heading_rad: (T,) how far each frame's axes are turned from the level ones.
    """

    scalars: np.ndarray
    vectors: np.ndarray
    heading_rad: np.ndarray


def frames_of(level: np.ndarray) -> Frames:
    """Frames from (N, 6) acceleration and turn rate in level axes; a part-frame is left out."""
    count = len(level) // SAMPLES_PER_FRAME
    level = level[: count * SAMPLES_PER_FRAME]
    heading_rad = turned_rad(level)
    unturn = np.exp(-1j * heading_rad)
    sway = horizontal(level[:, :3]) * unturn / _ACC_SCALE_MPS2
    # A quarter turn makes this the way the phone's top is tipping, which mirrors as sway does.
    tipping = -1j * horizontal(level[:, 3:]) * unturn
    bob = (level[:, 2] - GRAVITY_MPS2) / _ACC_SCALE_MPS2
    shape = count, SAMPLES_PER_FRAME
    vectors = np.hstack([sway.reshape(shape), tipping.reshape(shape)])
    return Frames(
        np.hstack([bob.reshape(shape), level[:, 5].reshape(shape)]).astype(np.float32),
        np.stack([vectors.real, vectors.imag]).astype(np.float32),
        heading_rad.reshape(shape).mean(axis=1),
    )


def turned_rad(level: np.ndarray) -> np.ndarray:
    """The angle turned about gravity by the end of each of (N, 6) level samples."""
    return np.cumsum(level[:, 5]) / RATE_HZ


def horizontal(vectors: np.ndarray) -> np.ndarray:
    """x + iy of (N, 2 or 3) vectors: turning about gravity is then a multiplication."""
    return vectors[:, 0] + 1j * vectors[:, 1]


def yaw_rad(matrices: np.ndarray) -> np.ndarray:
    """The angle of the turn about z that is nearest to each (..., 3, 3) rotation."""
    cosine = matrices[..., 0, 0] + matrices[..., 1, 1]
    return np.arctan2(matrices[..., 1, 0] - matrices[..., 0, 1], cosine)
