"""Three classic ways from uniform (N, 3) acceleration to (N, 3) displacement.

Each removes the mean, and with it gravity and any net travel: they measure motion to and fro.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from visinertial_ros.odometry.features import RATE_HZ
from visinertial_ros.weights import SHIPPED, load_weights

KIND, VERSION, WEIGHTS_FILE = "displacement", 1, "displacement.safetensors"
BLOCK_SAMPLES = 10


def integrate_in_time(acc: np.ndarray) -> np.ndarray:
    """Two cumulative sums, each of a signal less its mean; then the linear trend is removed."""
    velocity = np.cumsum(acc - acc.mean(axis=0), axis=0) / RATE_HZ
    position = np.cumsum(velocity - velocity.mean(axis=0), axis=0) / RATE_HZ
    line = np.vander(np.linspace(-1, 1, len(acc)), 2)
    return position - line @ np.linalg.lstsq(line, position, rcond=None)[0]


def integrate_in_frequency(acc: np.ndarray) -> np.ndarray:
    """The spectrum divided by -ω², without its constant term."""
    omega = 2 * np.pi * np.fft.rfftfreq(len(acc), 1 / RATE_HZ)
    omega[0] = np.inf
    return np.fft.irfft(np.fft.rfft(acc, axis=0) / -(omega[:, None] ** 2), len(acc), axis=0)


def regress_on_blocks(
    acc: np.ndarray, weights: Mapping[str, np.ndarray] | None = None
) -> np.ndarray:
    """A small network's guess at the position in each block of ten samples, axis by axis."""
    positions = block_network(weights or load_block_weights(), blocks_of(acc))
    middles = np.arange(len(positions)) * BLOCK_SAMPLES + (BLOCK_SAMPLES - 1) / 2
    return np.column_stack([np.interp(np.arange(len(acc)), middles, axis) for axis in positions.T])


def blocks_of(signal: np.ndarray) -> np.ndarray:
    """(N // 10, 3, 10) blocks of an (N, 3) signal less its mean."""
    whole = len(signal) // BLOCK_SAMPLES * BLOCK_SAMPLES
    return (signal - signal.mean(axis=0))[:whole].reshape(-1, BLOCK_SAMPLES, 3).swapaxes(1, 2)


def block_network(weights: Mapping[str, np.ndarray], blocks: np.ndarray) -> np.ndarray:
    """One position per (..., 10) block of acceleration."""
    return hidden_layer(weights, blocks) @ weights["output"] + weights["output_bias"]


def hidden_layer(weights: Mapping[str, np.ndarray], blocks: np.ndarray) -> np.ndarray:
    return np.tanh(blocks @ weights["hidden"] + weights["hidden_bias"])


def load_block_weights(path: Path | None = None) -> dict[str, np.ndarray]:
    return load_weights(path or SHIPPED / WEIGHTS_FILE, kind=KIND, version=VERSION)
