"""Training of the network on blocks of ten samples, by Levenberg-Marquardt."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.odometry.features import RATE_HZ
from visinertial_ros.odometry.integration import (
    BLOCK_SAMPLES,
    block_network,
    blocks_of,
    hidden_layer,
)
from visinertial_ros.recordings.datasets import Recording
from visinertial_ros.training.odometry.truth import heading_offset_rad, tracked_position_m

_HIDDEN = 10
_SHAPES = {
    "hidden": (BLOCK_SAMPLES, _HIDDEN),
    "hidden_bias": (_HIDDEN,),
    "output": (_HIDDEN,),
    "output_bias": (1,),
}
WEIGHT_COUNT = sum(int(np.prod(shape)) for shape in _SHAPES.values())


def hand_moved(walks: Sequence[Recording]) -> list[Recording]:
    moves = [walk for walk in walks if walk.row["placement"] == "hand-moved"]
    if not moves:
        raise InputError("The data has no recording of a hand-moved IMU in this split.")
    return moves


def true_level_position_m(move: Recording) -> np.ndarray:
    """(N, 3) tracked positions, turned into the level axes of the IMU."""
    attitude = AttitudeFilter(RATE_HZ).update(move.imu.acc, move.imu.gyro)
    offset_rad = np.angle(np.exp(1j * heading_offset_rad(move, attitude)).mean())
    return Rotation.from_rotvec([0, 0, -offset_rad]).apply(tracked_position_m(move)[0])


def labelled_blocks(moves: Sequence[Recording]) -> tuple[np.ndarray, np.ndarray]:
    """(K, 10) level acceleration along one axis, and the (K,) position along it meanwhile."""
    blocks, positions_m = [], []
    for move in moves:
        attitude = AttitudeFilter(RATE_HZ).update(move.imu.acc, move.imu.gyro)
        blocks.append(blocks_of(attitude.apply(move.imu.acc)).reshape(-1, BLOCK_SAMPLES))
        positions_m.append(blocks_of(true_level_position_m(move)).mean(axis=2).ravel())
    return np.vstack(blocks), np.concatenate(positions_m)


def train_block_network(
    blocks: np.ndarray, positions_m: np.ndarray, *, steps: int, seed: int
) -> dict[str, np.ndarray]:
    """Weights after at most `steps` evaluations. There must be as many blocks as weights."""
    fit = least_squares(
        lambda flat: block_network(_unflattened(flat), blocks) - positions_m,
        np.random.default_rng(seed).normal(0, 0.1, WEIGHT_COUNT),
        jac=lambda flat: _jacobian(_unflattened(flat), blocks),
        method="lm",
        x_scale=1.0,
        max_nfev=steps,
    )
    return _unflattened(fit.x)


def _unflattened(flat: np.ndarray) -> dict[str, np.ndarray]:
    parts = np.split(flat, np.cumsum([np.prod(shape) for shape in _SHAPES.values()])[:-1])
    return {name: part.reshape(_SHAPES[name]) for name, part in zip(_SHAPES, parts, strict=True)}


def _jacobian(weights: dict[str, np.ndarray], blocks: np.ndarray) -> np.ndarray:
    hidden = hidden_layer(weights, blocks)
    slope = (1 - hidden**2) * weights["output"]
    by_input = (blocks[:, :, None] * slope[:, None, :]).reshape(len(blocks), -1)
    return np.hstack([by_input, slope, hidden, np.ones((len(blocks), 1))])
