"""Recordings that the shipped matcher has not been prepared for: the phone is on the ankle."""

from dataclasses import replace
from pathlib import Path

from tqdm import trange

from visinertial_ros.simulation.body import ANKLES, HIPS, KNEES, Actor
from visinertial_ros.simulation.phone import virtual_imu
from visinertial_ros.simulation.recording import frame_times, make_scene, write_scene
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.simulation.signals import Rng

SETTINGS = SceneSettings(
    people=3, seconds=20.0, frame_rate_hz=15.0, width_px=480, placement="pocket"
)


def write_recordings(folder: Path, count: int, rng: Rng) -> Path:
    """A subfolder for each, as `visinertial simulate` writes it."""
    for number in trange(count, desc="simulating", unit="scene", disable=None):
        scene = make_scene(SETTINGS, rng)
        scene = replace(scene, actors=[_strapped(actor, rng) for actor in scene.actors])
        (recording := folder / f"scene{number + 1}").mkdir(parents=True)
        write_scene(scene, frame_times(SETTINGS), recording, rng)
    return folder


def _strapped(actor: Actor, rng: Rng) -> Actor:
    """A pocket lies along the thigh, so it is given the lower shin in the thigh's place."""
    joints = actor.joints.copy()
    knees, ankles = actor.joints[:, KNEES], actor.joints[:, ANKLES]
    joints[:, HIPS], joints[:, KNEES] = (knees + 2 * ankles) / 3, ankles
    return replace(actor, imu=virtual_imu(joints, "pocket", rng), placement="ankle")
