"""Small scenes in which the first actor is easy to find: they turn a lot and stay in view."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from visinertial_ros.positioning.transforms import Transform
from visinertial_ros.simulation import procedural
from visinertial_ros.simulation.rendering import render
from visinertial_ros.simulation.scene import OPTICAL_AXES, Rig, Scene
from visinertial_ros.simulation.signals import RATE_HZ, sampled
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.sightings import SIGHTING, Sightings, stature_px

SECONDS = 20
TIMES_S = np.arange(SECONDS * 15) / 15
CAMERA = Camera.from_field_of_view((512, 288), 70.0)
HEIGHT_M = 1.1


def rig(camera=CAMERA, *, pitch_rad=0.0, speed_mps=0.0, seconds=SECONDS):
    count = round(seconds * RATE_HZ) + 2
    position_m = np.outer(np.arange(count) / RATE_HZ, [speed_mps, 0, 0]) + np.array(
        [0, 0, HEIGHT_M]
    )
    axes = Rotation.from_euler("y", pitch_rad).as_matrix() @ OPTICAL_AXES
    return Rig(camera, position_m, np.tile(axes, (count, 1, 1)), moving=bool(speed_mps))


def placed(actor, x_m, y_m, scale=1.0):
    joints = (actor.joints - actor.joints[:, 0].mean(axis=0) * [1, 1, 0]) * scale
    return replace(actor, joints=joints + np.array([x_m, y_m, 0]))


def stander(x_m, y_m, scale=1.0):
    count = round(SECONDS * RATE_HZ) + 2
    actor = procedural.stander(count, "pocket", np.random.default_rng(2), lively=False)
    return placed(actor, x_m, y_m, scale)


@cache
def scene():
    """Two walkers, each on their own side of the picture."""
    rng, count = np.random.default_rng(0), round(SECONDS * RATE_HZ) + 2

    def homebody(cadence_hz):
        habits = procedural.Habits(cadence_hz, 0.75, 1.3, 0.3, stops=False)
        tried = [procedural.walker(count, habits, "hand", rng) for _ in range(40)]
        return min(tried, key=lambda actor: np.ptp(actor.joints[:, 0], axis=0).max())

    return Scene(rig(), [placed(homebody(1.9), 5.5, 1.4), placed(homebody(1.6), 6.0, -1.6)])


@cache
def images():
    return list(render(scene(), TIMES_S, np.random.default_rng(0)))


@cache
def detections(index):
    return scene().detections(TIMES_S[index])


def imu(index, actor=0):
    """What a phone measured since the frame before."""
    samples = scene().actors[actor].imu
    return samples[(samples.t > TIMES_S[index] - 1 / 15) & (samples.t <= TIMES_S[index])]


def nearest_actor(position_m, t):
    """Who is at a position in the optical frame, and how far off it is as a share of range."""
    pelvises_m = scene().truth(t)[1]
    errors = np.linalg.norm(pelvises_m - position_m, axis=1) / np.linalg.norm(pelvises_m, axis=1)
    return int(errors.argmin()), float(errors.min())


def camera_in_odom(rig, t, stamp_s):
    turn = Rotation.from_matrix(sampled(rig.axes, np.array(t))).as_quat()
    at_m = sampled(rig.position_m, np.array(t))
    return Transform("odom", "camera", stamp_s, tuple(at_m), tuple(turn))


def faultless_sightings(scene, t):
    truth, _ = scene.truth(t)
    people = np.zeros(len(truth.boxes), SIGHTING)
    people["track_id"], people["box"] = np.arange(len(people)), truth.boxes
    people["keypoints"] = truth.keypoints
    people["stature_px"] = stature_px(truth.boxes, truth.keypoints)
    return Sightings(t, scene.rig.camera.size, people, np.zeros((len(people),) * 2))
