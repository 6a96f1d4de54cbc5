"""PeDistNet (Barak Or, MetaOr): ten seconds of raw IMU samples in, metres walked out.

It reads the phone's own axes, so it holds only for the person and pocket it was trained on.
The description gives the order of the layers but no sizes: those are ours.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn

from visinertial_ros.inertial.resampling import interval_means
from visinertial_ros.weights import SHIPPED, load_weights

KIND, VERSION, WEIGHTS_FILE = "pedistnet", 1, "pedistnet.safetensors"
RATE_HZ, WINDOW_S = 20.0, 10.0
WINDOW_SAMPLES = round(RATE_HZ * WINDOW_S)


class PeDistNet(nn.Module):
    """Four convolutions, a bidirectional then a plain LSTM, average pooling, a linear output."""

    def __init__(self) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm1d(6, affine=False, momentum=None)
        layers: list[nn.Module] = []
        for (inputs, outputs), stride in zip(
            pairwise((6, 32, 32, 48, 48)), (1, 2, 1, 2), strict=True
        ):
            layers += [nn.Conv1d(inputs, outputs, 5, stride, padding=2), nn.ReLU()]
        self.convolutions = nn.Sequential(*layers)
        self.both_ways = nn.LSTM(48, 32, batch_first=True, bidirectional=True)
        self.after_both_ways = nn.Sequential(nn.Dropout(0.1), nn.BatchNorm1d(64))
        self.onwards = nn.LSTM(64, 32, batch_first=True)
        self.after_onwards = nn.Sequential(nn.Dropout(0.1), nn.BatchNorm1d(32))
        self.output = nn.Linear(32, 1)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """(B,) metres for (B, 6, 200) windows of acceleration and turn rate."""
        features = self.convolutions(self.standardise(windows))
        features = self.after_both_ways(self.both_ways(features.mT)[0].mT)
        features = self.after_onwards(self.onwards(features.mT)[0].mT)
        return self.output(features.mean(dim=2))[:, 0]


def load_pedistnet(path: Path | None = None) -> PeDistNet:
    weights = load_weights(path or SHIPPED / WEIGHTS_FILE, kind=KIND, version=VERSION)
    network = PeDistNet()
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.eval()


def downsampled(t: np.ndarray, acc: np.ndarray, gyro: np.ndarray) -> np.ndarray:
    """(N, 6) samples at 20 Hz from an unbroken stretch."""
    edges = np.arange(t[0], t[-1], 1 / RATE_HZ)
    return interval_means(t, np.hstack([acc, gyro]), edges).astype(np.float32)


@torch.no_grad()
def distance_so_far_m(network: PeDistNet, samples: np.ndarray) -> np.ndarray:
    """(N + 1,) distance before each of (N, 6) samples at 20 Hz, N being a window or more.

    Windows lie end to end. The remainder goes at the speed of the last ten seconds.
    """
    starts = np.minimum(np.arange(0, len(samples), WINDOW_SAMPLES), len(samples) - WINDOW_SAMPLES)
    windows = torch.tensor(samples[starts[:, None] + np.arange(WINDOW_SAMPLES)]).mT
    per_sample_m = network(windows).clamp(min=0).numpy().astype(float) / WINDOW_SAMPLES
    return np.append(0, np.cumsum(np.repeat(per_sample_m, WINDOW_SAMPLES)[: len(samples)]))
