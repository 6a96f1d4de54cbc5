"""A baseline that predicts one modality from the other: the torso's bob, from the phone."""

import numpy as np
import torch
from torch import Tensor, nn

from visinertial_ros.evaluation.matching.films import Film
from visinertial_ros.evaluation.matching.methods import (
    Method,
    Picker,
    best_by_correlation,
    measured_ticks,
)
from visinertial_ros.inertial.levelling import ACC, GYRO, PRESENT
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.stored_network import StoredNetwork
from visinertial_ros.ticks import GAIT_MEMORY_S, fading_mean
from visinertial_ros.training.matcher_data import levelled_ticks
from visinertial_ros.vision.features import QUALITY, TORSO

BOB_STATURES_PER_S = 0.08  # a usual walker's


def torso_bob(measured: np.ndarray) -> np.ndarray:
    """(T, N) upward velocity less its recent mean, of order 1, from `tick_measurements`."""
    upward, quality = -measured[..., TORSO.start + 1], measured[..., QUALITY]
    weight = np.maximum(fading_mean(quality, GAIT_MEMORY_S), 1e-6)
    bob = upward - fading_mean(upward * quality, GAIT_MEMORY_S) / weight
    return np.arcsinh(bob / BOB_STATURES_PER_S) * (quality > 0)


def phone_motion(imu: ImuSamples, ticks: range) -> np.ndarray:
    """(T, 5) acceleration and turn rate, along gravity and across it; and if there are any."""
    levelled = levelled_ticks(imu, ticks)
    acc, gyro = levelled[:, ACC], levelled[:, GYRO]
    across = [np.linalg.norm(vector[:, :2], axis=1) for vector in (acc, gyro)]
    return np.arcsinh(np.column_stack([acc[:, 2], gyro[:, 2], *across, levelled[:, PRESENT]]))


class BobPredictor(StoredNetwork):
    """An LSTM, so a window's prediction does not depend on what follows it."""

    KIND, VERSION = "cross-modal", 1

    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.head = nn.LSTM(5, 48, batch_first=True), nn.Linear(48, 1)

    def forward(self, motion: np.ndarray) -> Tensor:
        """(N, T, 5) of `phone_motion` to (N, T) of `torso_bob`."""
        return self.head(self.lstm(torch.from_numpy(motion).float())[0])[..., 0]


def cross_modal(network: BobPredictor) -> Method:
    """The track whose bob correlates best with the predicted one."""

    def prepare(film: Film) -> Picker:
        track_ids, measured, ticks = measured_ticks(film)
        seen = torso_bob(measured)

        def pick(imu: ImuSamples) -> list[int | None]:
            with torch.inference_mode():
                predicted = network(phone_motion(imu, ticks)[None])[0].numpy()
            return best_by_correlation(track_ids, seen, predicted, measured[..., QUALITY])

        return pick

    return prepare
