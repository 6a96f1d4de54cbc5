"""Training clips for the published method: the default's people, as superpixels would see them."""

from dataclasses import dataclass

import numpy as np
from tqdm import trange

from visinertial_ros.published.inputs import PhoneHistory, on_ticks, superpixel_rows
from visinertial_ros.published.superpixels import SEEDS, SUPERPIXELS
from visinertial_ros.simulation import body
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.observation import observe
from visinertial_ros.simulation.scene import Rig
from visinertial_ros.simulation.signals import Rng, sampled
from visinertial_ros.training.matcher_data import Casting, filmed

TICKS = range(160)
KEPT_SUPERPIXELS = 5  # of each person, at random
WALKING_STATURES_PER_S = 0.55

# Fitted to `Superpixels` on rendered walkers. For each part: how much of its motion against the
# torso shows in its flow, and the median error across and down, in statures per second.
_PARTS = np.array(
    [
        (1.0, 0.009, 0.006),  # head
        (1.0, 0.015, 0.010),  # chest
        (1.0, 0.031, 0.020),  # waist
        (1.0, 0.038, 0.025),  # hips
        (0.5, 0.030, 0.019),  # upper arm
        (0.4, 0.068, 0.035),  # forearm
        (0.5, 0.100, 0.061),  # thigh
        (0.2, 0.190, 0.072),  # shin
    ]
).repeat([1, 2, 2, 2, 2, 2, 2, 2], axis=0)
_TORSO = slice(1, 7)


@dataclass(frozen=True)
class SuperpixelClips:
    """Pairs that belong together, in groups who move alike.

    Attributes:
        people: (groups, members, KEPT_SUPERPIXELS, T, COLUMNS)
        phones: (groups, members, T * SAMPLES_PER_TICK, 6)
    """

    people: np.ndarray
    phones: np.ndarray

    @classmethod
    def simulated(cls, casting: Casting, groups: int, rng: Rng) -> "SuperpixelClips":
        people, phones = [], []
        for _ in trange(groups, desc="simulating", unit="group", disable=None):
            actors = casting.group(rng)
            people.append([_superpixels(actor, rng) for actor in actors])
            phones.append([PhoneHistory(actor.imu).window(TICKS) for actor in actors])
        return cls(np.array(people), np.array(phones))


def _superpixels(actor: Actor, rng: Rng) -> np.ndarray:
    scene, t = filmed(actor, 0.0, rng)
    while scene.rig.moving:  # the method assumes a fixed camera
        scene, t = filmed(actor, 0.0, rng)
    rig, joints = scene.rig, scene.actors[0].joints
    people = observe(rig, joints, t, rng, hidden_at_times=rng.random() < 0.45)
    if rng.random() < 0.15:  # a track that starts late or ends early
        people["flow_quality"] *= (t[1:] - rng.uniform(0, t[-1])) * rng.choice([-1, 1]) > 0
    kept = rng.choice(SUPERPIXELS, KEPT_SUPERPIXELS, replace=False)
    flows = simulated_flows(rig, joints, t, people, rng)[:, kept]
    return on_ticks(superpixel_rows(people, flows, rig.camera.size[0]), t, TICKS).astype("f2")


def simulated_flows(
    rig: Rig, joints: np.ndarray, t: np.ndarray, people: np.ndarray, rng: Rng
) -> np.ndarray:
    """What `Superpixels` would give for one body in the frames at `t[1:]`, seen as `people`."""
    pixels = rig.camera.project(rig.optical(SEEDS @ body.coco_points(sampled(joints, t)), t))
    flows = np.diff(pixels, axis=0) / np.diff(t)[:, None, None]
    torso = flows[:, _TORSO].mean(axis=1, keepdims=True)
    shown = np.minimum(_PARTS[:, :1] * rng.uniform(0.7, 1.5, (SUPERPIXELS, 1)), 1)
    stature_px, quality = (people[name][:, None, None] for name in ("stature_px", "flow_quality"))
    # Errors come from parts that slide over each other, so they grow with speed.
    speed_pxps = np.linalg.norm(torso, axis=2, keepdims=True)
    activity_px = 0.25 * stature_px + 0.75 * speed_pxps / WALKING_STATURES_PER_S
    jolts = rng.standard_t(3, (len(t), SUPERPIXELS, 2))
    noise = (jolts[1:] + 0.6 * jolts[:-1]) * _PARTS[:, 1:] * rng.lognormal(-0.1, 0.35)
    flows = torso + shown * (flows - torso) + noise * activity_px / quality.clip(0.3)
    in_image = ((pixels[1:] > 0) & (pixels[1:] < rig.camera.size)).all(axis=2, keepdims=True)
    return np.where(in_image & (quality > 0), flows, np.nan)
