"""The tables of displacement errors on a hand-moved IMU."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from visinertial_ros.odometry.displacement import INTEGRATORS, displacement_m
from visinertial_ros.odometry.features import RATE_HZ
from visinertial_ros.odometry.integration import block_network, regress_on_blocks
from visinertial_ros.odometry.level_stream import LevelStream
from visinertial_ros.odometry.settings import METHODS
from visinertial_ros.recordings.datasets import Recording
from visinertial_ros.training.odometry.displacement import (
    WEIGHT_COUNT,
    labelled_blocks,
    train_block_network,
    true_level_position_m,
)

METHOD_HEADER = "Method", "RMSE from the start, m", "RMSE of the change over 1 s, m"
NETWORK_HEADER = "Network", "Training MSE, m²", "Held-out MSE, m²"


def method_table(
    moves: Sequence[Recording], weights: Mapping[str, np.ndarray]
) -> Iterator[tuple[str, float, float]]:
    """Three-dimensional errors of each method, and of claiming that nothing moved."""
    errors_m: dict[str, list[np.ndarray]] = defaultdict(list)
    for move in moves:
        (stretch,) = LevelStream().stretches(move.imu)
        count = len(stretch.acc)
        truth_m = true_level_position_m(move)[1 : count + 1]
        estimates = {name: displacement_m(stretch, name) for name in METHODS if name != "network"}
        for name, integrate in INTEGRATORS.items():
            estimates[f"{name}, levelled first"] = integrate(stretch.level[:, :3])
        estimates["network"] = regress_on_blocks(stretch.level[:, :3], weights)
        estimates["no motion"] = np.zeros_like(truth_m)
        for name, estimate_m in estimates.items():
            errors_m[name].append(estimate_m - estimate_m[0] - truth_m + truth_m[0])
    second = round(RATE_HZ)
    for name, errors in errors_m.items():
        yield name, _rms(errors), _rms([each[second:] - each[:-second] for each in errors])


def network_table(
    train: Sequence[Recording], test: Sequence[Recording], weights: Mapping[str, np.ndarray]
) -> Iterator[tuple[str, float, float]]:
    """Errors per axis. A network with a weight for each block fits anything, and learns nothing."""
    blocks, positions_m = labelled_blocks(train)
    held_out = labelled_blocks(test)
    yield (
        f"Trained on {len(blocks)} blocks",
        _mse(weights, blocks, positions_m),
        _mse(weights, *held_out),
    )
    few = np.random.default_rng(0).choice(
        np.flatnonzero(blocks.std(axis=1) > 0.3), WEIGHT_COUNT, replace=False
    )
    memorised = train_block_network(blocks[few], positions_m[few], steps=2000, seed=0)
    training_mse = _mse(memorised, blocks[few], positions_m[few])
    yield f"Trained on {len(few)} blocks", training_mse, _mse(memorised, *held_out)


def _rms(errors_m: Sequence[np.ndarray]) -> float:
    return float(np.sqrt(np.mean(np.sum(np.vstack(errors_m) ** 2, axis=1))))


def _mse(weights: Mapping[str, np.ndarray], blocks: np.ndarray, positions_m: np.ndarray) -> float:
    return float(np.mean((block_network(weights, blocks) - positions_m) ** 2))
