"""The four encoders, and the distance between a phone and a superpixel."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn

from visinertial_ros.published.inputs import BOX, FLOW, IMU_RATE_HZ, POSE, SAMPLES_PER_TICK
from visinertial_ros.stored_network import StoredNetwork

WINDOW_TICKS = 100  # the paper's five seconds
EMBEDDING = 12
LOW_PASS_SIGMA_S = 0.03  # halves the power at 4.4 Hz, twice the rate of steps

# Inputs are divided by their usual size, and their tails are compressed.
FLOW_WIDTHS_PER_S = (0.05, 0.01)  # walking across, and bobbing, at about 5 m
POSE_WIDTHS = (0.015, 0.08, 0.015, 0.08)
BOX_WIDTHS = (0.08, 0.25)
ACC_MPS2, GYRO_RADPS, VELOCITY_MPS = 1.0, 0.4, 0.3


@dataclass(frozen=True)
class Variant:
    """Which inputs a network gets. The defaults are the method; the rest are its ablations.

    Attributes:
        velocity: The acceleration's integral since the start of the window.
    """

    acceleration: bool = True
    velocity: bool = False
    low_pass: bool = True
    pose: bool = True
    box: bool = True


def _head(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, EMBEDDING))


def _scaled(values: np.ndarray, usual: tuple[float, ...] | float) -> Tensor:
    return torch.from_numpy(np.arcsinh(values / np.asarray(usual, "f4")))


class PublishedNetwork(StoredNetwork):
    """Embeds each tick of a window. An input that the variant leaves out is zero.

    Attributes:
        temperature: The difference in distance that makes one person e times as likely.
    """

    KIND, VERSION = "published", 1
    temperature: Tensor

    def __init__(self, variant: Variant | None = None) -> None:
        super().__init__()
        self._variant = variant or Variant()
        self.flow = nn.LSTM(3, 32, batch_first=True)
        self.pose = nn.LSTM(4, 16, batch_first=True)
        self.box = nn.LSTM(2, 16, batch_first=True)
        self.visual_head = _head(32 + 16 + 16)
        self.convolution = nn.Conv1d(9, 48, 4 * SAMPLES_PER_TICK, SAMPLES_PER_TICK, padding=3)
        self.imu = nn.LSTM(48, 64, batch_first=True)
        self.inertial_head = _head(64)
        self.register_buffer("temperature", torch.ones(1))

    def superpixels(self, rows: np.ndarray) -> Tensor:
        """(N, T, COLUMNS) to (N, T, EMBEDDING)."""
        present = torch.from_numpy(rows[..., : FLOW.start])
        flow = torch.cat([present, _scaled(rows[..., FLOW], FLOW_WIDTHS_PER_S)], dim=-1)
        pose = _scaled(rows[..., POSE], POSE_WIDTHS) * self._variant.pose
        box = _scaled(rows[..., BOX], BOX_WIDTHS) * self._variant.box
        hidden = [self.flow(flow)[0], self.pose(pose)[0], self.box(box)[0]]
        return self.visual_head(torch.cat(hidden, dim=-1))

    def phones(self, rows: np.ndarray) -> Tensor:
        """(N, T * SAMPLES_PER_TICK, 6) to (N, T, EMBEDDING)."""
        if self._variant.low_pass:
            rows = gaussian_filter1d(rows, LOW_PASS_SIGMA_S * IMU_RATE_HZ, axis=1)
        acc, gyro = rows[..., :3], rows[..., 3:]
        inputs = [
            _scaled(acc, ACC_MPS2) * self._variant.acceleration,
            _scaled(acc.cumsum(axis=1) / IMU_RATE_HZ, VELOCITY_MPS) * self._variant.velocity,
            _scaled(gyro, GYRO_RADPS),
        ]
        front = self.convolution(torch.cat(inputs, dim=-1).transpose(1, 2)).relu()
        return self.inertial_head(self.imu(front.transpose(1, 2))[0])

    def people_distances(self, phones: np.ndarray, people: np.ndarray) -> np.ndarray:
        """(P, N) from P phones to (N, S, T, COLUMNS) people: the mean over their superpixels."""
        with torch.inference_mode():
            seen = self.superpixels(people.reshape(-1, *people.shape[2:]))
            apart = distances(self.phones(phones), seen)
        return apart.reshape(len(phones), *people.shape[:2]).mean(dim=-1).numpy()


def distances(phones: Tensor, superpixels: Tensor) -> Tensor:
    """(P, S) Euclidean distances between whole sequences, scaled not to grow with their length."""
    return torch.cdist(phones.flatten(1), superpixels.flatten(1)) / phones.shape[1] ** 0.5
