"""Trains the published method: a phone is nearer to its carrier's superpixels than to others'."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from torch import Tensor

from visinertial_ros.published.inputs import SAMPLES_PER_TICK
from visinertial_ros.published.network import WINDOW_TICKS, PublishedNetwork, distances
from visinertial_ros.simulation.signals import Rng
from visinertial_ros.training.baselines.superpixel_clips import SuperpixelClips
from visinertial_ros.training.descent import descend

GROUPS_PER_STEP = 8
TRAINED_TICKS = (30, 40, 60, 100)  # short windows are cheap, and their triplets are hard
MARGIN = 0.2


def fit(network: PublishedNetwork, clips: SuperpixelClips, steps: int, rng: Rng) -> Iterator[int]:
    """Train in place, yielding the step now and then, and at the end."""

    def loss() -> Tensor:
        superpixels, phones = _batch(clips, rng)
        apart = distances(network.phones(phones), network.superpixels(superpixels))
        return triplet_loss(apart, clips.people.shape[1])

    return descend(network, loss, steps)


def _batch(clips: SuperpixelClips, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """One window of one superpixel and of the phone, for each member of a few groups."""
    groups, members, superpixels, ticks, _ = clips.people.shape
    length, people, phones = rng.choice(TRAINED_TICKS), [], []
    for group in rng.choice(groups, min(groups, GROUPS_PER_STEP), replace=False):
        start = rng.integers(ticks - length + 1)
        chosen = rng.integers(superpixels, size=members)
        people.append(clips.people[group, np.arange(members), chosen, start : start + length])
        phones.append(
            clips.phones[group, :, start * SAMPLES_PER_TICK :][:, : length * SAMPLES_PER_TICK]
        )
    return np.concatenate(people, dtype="f4"), np.concatenate(phones)


def triplet_loss(apart: Tensor, members: int) -> Tensor:
    """Over (phones, superpixels) distances, with true pairs on the diagonal.

    Every other superpixel is a negative. Those of the same group, who move alike, count half.
    """
    violations = (apart.diagonal()[:, None] - apart + MARGIN).relu()
    index = torch.arange(len(apart))
    others = index[:, None] != index
    alike = others & (index[:, None] // members == index // members)
    return (violations[others].mean() + violations[alike].mean()) / 2


def group_distances(network: PublishedNetwork, clips: SuperpixelClips) -> np.ndarray:
    """(groups, phones, people) over the first window."""
    people = clips.people[..., :WINDOW_TICKS, :].astype("f4")
    phones = clips.phones[..., : WINDOW_TICKS * SAMPLES_PER_TICK, :]
    return np.array(list(map(network.people_distances, phones, people)))


def share_picked(apart: np.ndarray) -> float:
    """How often the nearest of a group is the carrier."""
    return float(np.mean(apart.argmin(axis=2) == np.arange(apart.shape[1])))


def best_temperature(apart: np.ndarray) -> float:
    """The one at which a softmax over the distances gives the carriers most probability."""

    def surprise(temperature: float) -> float:
        return -log_softmax(-apart / temperature, axis=2).diagonal(axis1=1, axis2=2).mean()

    return float(minimize_scalar(surprise, bounds=(1e-3, 1)).x)
