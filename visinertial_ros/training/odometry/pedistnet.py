"""Training of PeDistNet as described: one person's pocket, Adam, mean squared error."""

from collections.abc import Sequence

import numpy as np
import torch
from tqdm import trange

from visinertial_ros.errors import InputError
from visinertial_ros.odometry.pedistnet import RATE_HZ, WINDOW_SAMPLES, PeDistNet, downsampled
from visinertial_ros.recordings.datasets import Recording
from visinertial_ros.training.odometry.truth import true_distance_m

_BATCH, _LEARNING_RATE = 48, 3e-3


def train_pedistnet(walks: Sequence[Recording], *, steps: int, seed: int) -> dict[str, np.ndarray]:
    """Weights fitted to windows that begin anywhere in `walks`."""
    torch.manual_seed(seed)
    samples, starts, lengths_m = _windows(walks)
    network = PeDistNet()
    torch.nn.init.constant_(network.output.bias, float(lengths_m.mean()))
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, steps)
    for _ in trange(steps, desc="Training", disable=None):
        drawn = torch.randint(len(starts), (_BATCH,))
        windows = samples[starts[drawn, None] + torch.arange(WINDOW_SAMPLES)].mT
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(network(windows), lengths_m[drawn]).backward()
        optimizer.step()
        schedule.step()
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


def _windows(walks: Sequence[Recording]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """All samples end to end, the rows where a window can start, and each window's true length."""
    if not walks:
        raise InputError(
            "The training split has no walk of this person with the phone in a pocket."
        )
    samples = [downsampled(walk.imu.t, walk.imu.acc, walk.imu.gyro) for walk in walks]
    starts, lengths_m, first = [], [], 0
    for walk, rows in zip(walks, samples, strict=True):
        so_far_m = np.interp(np.arange(len(rows) + 1) / RATE_HZ, walk.imu.t, true_distance_m(walk))
        lengths_m.append(so_far_m[WINDOW_SAMPLES:] - so_far_m[:-WINDOW_SAMPLES])
        starts.append(first + np.arange(len(lengths_m[-1])))
        first += len(rows)
    return (
        torch.tensor(np.vstack(samples)),
        torch.tensor(np.concatenate(starts)),
        torch.tensor(np.concatenate(lengths_m), dtype=torch.float32),
    )
