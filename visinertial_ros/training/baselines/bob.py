"""Trains the cross-modal baseline to predict the torso's bob from the phone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from visinertial_ros.evaluation.matching.cross_modal import BobPredictor, phone_motion, torso_bob
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.observation import observe
from visinertial_ros.simulation.signals import Rng
from visinertial_ros.training.descent import descend
from visinertial_ros.training.matcher_data import Casting, filmed
from visinertial_ros.vision.features import QUALITY, tick_measurements

TICKS = range(100)
CLIPS_PER_STEP = 64


@dataclass(frozen=True)
class BobClips:
    """Phones with the torsos that carry them.

    Attributes:
        motion: (N, T, 5) of `phone_motion`.
        bob: (N, T) of `torso_bob`.
        quality: (N, T) how well the torso was seen.
    """

    motion: np.ndarray
    bob: np.ndarray
    quality: np.ndarray

    @classmethod
    def simulated(cls, casting: Casting, groups: int, rng: Rng) -> "BobClips":
        rounds = trange(groups, desc="simulating", unit="group", disable=None)
        clips = [_clip(actor, rng) for _ in rounds for actor in casting.group(rng)]
        return cls(*(np.array(column, "f4") for column in zip(*clips, strict=True)))


def _clip(actor: Actor, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scene, t = filmed(actor, 0.0, rng)
    people = observe(scene.rig, scene.actors[0].joints, t, rng, hidden_at_times=False)
    measured = tick_measurements(people[:, None], t, scene.rig.camera.size, TICKS)[:, 0]
    return phone_motion(actor.imu, TICKS), torso_bob(measured), measured[:, QUALITY]


def fit(network: BobPredictor, clips: BobClips, steps: int, rng: Rng) -> Iterator[int]:
    """Train in place, yielding the step now and then, and at the end."""

    def loss() -> Tensor:
        rows = rng.integers(len(clips.bob), size=CLIPS_PER_STEP)
        error = network(clips.motion[rows]) - torch.from_numpy(clips.bob[rows])
        return (error.square() * torch.from_numpy(clips.quality[rows])).mean()

    return descend(network, loss, steps)


def correlation(network: BobPredictor, clips: BobClips) -> float:
    """Between the predicted bob and the seen one."""
    with torch.inference_mode():
        predicted = network(clips.motion).numpy()
    return float(np.corrcoef(predicted[clips.quality > 0], clips.bob[clips.quality > 0])[0, 1])
