"""What the matcher is told about a phone. Nothing here depends on how it is tilted."""

import numpy as np

from visinertial_ros.inertial.levelling import ACC, GYRO, HAS_GYRO
from visinertial_ros.ticks import GAIT_MEMORY_S, fading_mean, phasor, rhythm

# The scalars, then x and y of each horizontal vector, then the sway and the bob as phasors.
SCALARS, VECTORS = 22, 4
FEATURES = SCALARS + 2 * VECTORS + 4

# Somebody standing with a phone in their hand stays below these; the slowest walk is far above.
STILL_ACC_MPS2 = 0.2
STILL_GYRO_RADPS = 0.2


def phone_features(levelled: np.ndarray) -> np.ndarray:
    """(T, FEATURES) from (T, COLUMNS) levelled ticks; each row depends on earlier ones only."""
    acc, gyro = levelled[:, ACC], levelled[:, GYRO]
    # Velocity less its own fading mean, which is what vision's features hold too.
    quick = GAIT_MEMORY_S * fading_mean(acc, GAIT_MEMORY_S)
    slow = 0.7 * fading_mean(acc[:, :2], 0.7)
    bob = quick[:, 2] - fading_mean(quick[:, 2], 0.7)  # free of the accelerometer's bias
    turn = fading_mean(gyro[:, 2], 0.25)
    # Horizontal vectors as complex numbers: products with a conjugate cancel the heading.
    push, surge, drift = (vector[:, 0] + 1j * vector[:, 1] for vector in (acc, quick, slow))
    against_drift = surge * np.conj(drift) / (np.abs(drift) + 0.05)
    against_surge = push * np.conj(surge) / (np.abs(surge) + 0.05)
    signed = [
        acc[:, 2] / 1.5,
        quick[:, 2] * 8,
        gyro[:, 2] * 1.5,
        turn * 2.5,
        fading_mean(turn, 0.4) * 3,
        against_drift.real * 6,
        against_drift.imag * 10,
        against_surge.real,
        against_surge.imag,
    ]
    sizes = [
        np.abs(push),
        np.abs(surge) * 6,
        np.abs(drift) * 4,
        np.linalg.norm(quick, axis=1) * 5,
        np.linalg.norm(acc, axis=1),
        np.hypot(gyro[:, 0], gyro[:, 1]) * 2,
        np.linalg.norm(gyro, axis=1) * 1.5,
        np.abs(turn) * 3,
    ]
    flags = levelled[:, HAS_GYRO:].T
    bob_shape, bob_size = rhythm(bob, 0.015)
    scalars = [*np.arcsinh(signed + sizes), bob_shape, bob_size, *flags]
    sway = surge - fading_mean(surge, GAIT_MEMORY_S)
    vectors = np.stack([push, surge * 6, sway * 10, (drift - fading_mean(drift, 0.7)) * 6], axis=1)
    vectors /= np.sqrt(1 + np.abs(vectors) / 3)
    phasors = [0.4 * vectors[:, 1].real, 0.4 * vectors[:, 1].imag, *phasor(bob_shape)]
    return np.column_stack([*scalars, vectors.view(float), *phasors]).astype("f4")


def is_still(levelled: np.ndarray) -> np.ndarray:
    """(T,): the phone has hardly moved for about a second."""
    motion = levelled[:, : GYRO.stop]
    jitter = motion - fading_mean(motion, 0.3) * [1, 1, 1, 0, 0, 0]
    energy = ((jitter / np.repeat([STILL_ACC_MPS2, STILL_GYRO_RADPS], 3)) ** 2).sum(axis=1)
    return fading_mean(np.minimum(energy, 6), 0.5) < 1
