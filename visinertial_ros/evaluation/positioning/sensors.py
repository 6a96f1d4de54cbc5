"""What a robot's sensors would give the positioning, for one simulated person."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.positioning.transforms import Transform
from visinertial_ros.positioning.viewpoint import Viewpoint, Viewpoints
from visinertial_ros.simulation import body
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.observation import observe
from visinertial_ros.simulation.scene import Rig, Scene
from visinertial_ros.simulation.signals import Rng, sampled, unit
from visinertial_ros.vision.sightings import Sightings

FRAME_RATE_HZ = 15.0
STATURE_SPREAD = 0.055  # of adults of both sexes
TF_HEIGHT_ERROR_M, TF_PITCH_ERROR_RAD = 0.02, np.radians(1.0)
DEPTH_SIZE = (848, 477)
DEPTH_NOISE_PER_M, DEPTH_HOLES = 0.002, 0.1  # a stereo camera's noise grows with range squared
TRUNK_DEPTH_M, TRUNK_WIDTH_M, ARM_M = 0.11, 0.17, 0.045  # radii


def resized(actor: Actor, rng: Rng) -> Actor:
    """The same person, as tall as a random adult. Their path stays as the phone felt it."""
    ground_m = actor.joints[:, body.PELVIS, None] * [1, 1, 0]
    return replace(
        actor, joints=ground_m + (actor.joints - ground_m) * rng.normal(1, STATURE_SPREAD)
    )


def simulated_sightings(scene: Scene, rng: Rng) -> list[Sightings]:
    """The first actor as the tracker would see them; nobody while their trunk is out of view."""
    t, size = np.arange(0, scene.duration_s, 1 / FRAME_RATE_HZ), scene.rig.camera.size
    people = observe(scene.rig, scene.actors[0].joints, t, rng, hidden_at_times=False)
    t, trunk_m = t[1:], scene.actors[0].joints[:, [body.PELVIS, body.NECK]].mean(1, keepdims=True)
    pixels = scene.rig.camera.project(scene.rig.optical(sampled(trunk_m, t), t))[:, 0]
    _carry_with_camera(people, pixels)
    sides_px = people["box"][:, 2:] - people["box"][:, :2]
    seen = (pixels[:, 0] > 0) & (pixels[:, 0] < size[0])
    seen &= sides_px.min(axis=1) > 0.15 * people["stature_px"]
    return [
        Sightings(t[i], size, people[i : i + int(seen[i])], np.zeros((1, 1))) for i in range(len(t))
    ]


def _carry_with_camera(people: np.ndarray, trunk_px: np.ndarray) -> None:
    """Between detections a box follows its trunk in the image, also when the camera moves."""
    detected = np.diff(people["stature_px"], prepend=0) != 0
    latest = np.flatnonzero(detected)[np.cumsum(detected) - 1]
    carried_px = trunk_px - trunk_px[latest]
    people["box"] = people["box"][latest] + np.tile(carried_px, 2)
    people["keypoints"] = people["keypoints"][latest]
    people["keypoints"][..., :2] += carried_px[:, None]


def viewpoints(rig: Rig, times_s: list[float], rng: Rng, *, tf: bool) -> Iterator[Viewpoint]:
    """Without `tf` nothing is known of the mount. With it, its height and pitch are a bit off."""
    source = Viewpoints(LocalizerSettings(floor_frame="odom"))
    askew = Rotation.from_euler("x", rng.normal(0, TF_PITCH_ERROR_RAD))
    raised_m = np.array([0, 0, rng.normal(0, TF_HEIGHT_ERROR_M)])
    turns = (Rotation.from_matrix(sampled(rig.axes, np.array(times_s))) * askew).as_quat()
    places_m = sampled(rig.position_m, np.array(times_s)) + raised_m
    for t, at_m, turn in zip(times_s, places_m, turns, strict=True):
        if tf:
            source.transforms.add(Transform("odom", "camera", t, tuple(at_m), tuple(turn)))
        yield source.at("camera", t, None)


@dataclass(frozen=True)
class DepthScan:
    """A depth image of a body of spheres. Rays are cast only for the pixels that are read."""

    scene: Scene
    t: float
    rng: Rng
    shape = DEPTH_SIZE[::-1]

    def __getitem__(self, index: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        camera = self.scene.rig.camera
        pixels = (np.column_stack(index[::-1]) + 0.5) / DEPTH_SIZE * camera.size
        rays, (centres_m, radii_m) = unit(camera.rays(pixels)), self._spheres()
        nearest_m = rays @ centres_m.T
        inside_m2 = radii_m**2 - (centres_m**2).sum(axis=1) + nearest_m**2
        hits_m = np.where(inside_m2 > 0, nearest_m - np.sqrt(abs(inside_m2)), 20.0)
        depth_m = hits_m.min(axis=1) * rays[:, 2]
        depth_m += DEPTH_NOISE_PER_M * depth_m**2 * self.rng.normal(size=len(rays))
        return np.where(self.rng.random(len(rays)) < DEPTH_HOLES, np.nan, depth_m)

    def _spheres(self) -> tuple[np.ndarray, np.ndarray]:
        joints = self.scene.joints_at(self.t)[0]
        spine = np.linspace(joints[body.PELVIS] - [0, 0, 0.1], joints[body.NECK], 12)
        aside_m = body.leftward(joints) * (TRUNK_WIDTH_M - TRUNK_DEPTH_M)
        trunk = np.vstack([spine - aside_m, spine, spine + aside_m])
        bones = (body.SHOULDERS, body.ELBOWS), (body.ELBOWS, body.WRISTS)
        arms = np.vstack([np.linspace(joints[a], joints[b], 6).reshape(-1, 3) for a, b in bones])
        centres_m = self.scene.rig.optical(np.vstack([trunk, arms])[None], np.array([self.t]))[0]
        return centres_m, np.repeat([TRUNK_DEPTH_M, ARM_M], [len(trunk), len(arms)])
