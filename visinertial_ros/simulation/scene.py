"""Actors placed in front of a camera that stands or drives."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from visinertial_ros.simulation import body
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.signals import RATE_HZ, Rng, integral, sampled, turned, wander
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.detections import Detections

# Columns: the optical frame's right, down and ahead, for a level camera that looks along x.
OPTICAL_AXES = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
RANGE_M = (2.0, 9.0)  # where people are put, as far as their paths allow
MEETING_S = 6.0  # being in view counts most during this first part of a scene
PERSONAL_SPACE_M = 0.6
PLACES_TRIED = 150
IN_LINE_PENALTY = 0.5  # against 1 for being out of view: people cross, but do not queue


@dataclass(frozen=True)
class Rig:
    """A camera and its path, at the simulator's rate.

    Attributes:
        position_m: (T, 3) in the world.
        axes: (T, 3, 3) from the optical frame to the world.
    """

    camera: Camera
    position_m: np.ndarray
    axes: np.ndarray
    moving: bool

    @classmethod
    def draw(cls, count: int, camera: Camera, rng: Rng, *, moving: bool) -> "Rig":
        """A camera at a robot's height; a `moving` one drives, turns and shakes."""
        angles_rad = np.tile([0, rng.uniform(-0.08, 0.08), 0], (count, 1))
        position_m = np.tile([0, 0, rng.uniform(0.7, 1.5)], (count, 1))
        if moving:
            yaw_rad = rng.uniform(0.08, 0.25) * wander(rng, count, 1.2)
            speed_mps = rng.uniform(0.1, 0.5) * (1 + 0.6 * wander(rng, count, 1.5))
            position_m += integral(turned(np.outer(speed_mps, [1, 0, 0]), yaw_rad))
            shake = rng.uniform(0.3, 1) * wander(rng, (count, 4), 0.06)
            position_m[:, 2] += 0.002 * shake[:, 3]
            angles_rad += 0.005 * shake[:, :3] + np.outer(yaw_rad, [1, 0, 0])
        axes = Rotation.from_euler("ZYX", angles_rad).as_matrix() @ OPTICAL_AXES
        return cls(camera, position_m, axes, moving)

    def optical(self, points_m: np.ndarray, t: np.ndarray) -> np.ndarray:
        """(F, P, 3) world points in the optical frame at each of F times."""
        return (points_m - sampled(self.position_m, t)[:, None]) @ sampled(self.axes, t)


@dataclass(frozen=True)
class Scene:
    """Actors in the world, and the camera that films them."""

    rig: Rig
    actors: list[Actor]

    @classmethod
    def staged(cls, rig: Rig, actors: list[Actor], rng: Rng) -> "Scene":
        """Put each actor where they are mostly in view, and walk through nobody."""
        placed: list[Actor] = []
        for actor in actors:
            placed.append(_placed(actor, rig, placed, rng))
        return cls(rig, placed)

    @property
    def duration_s(self) -> float:
        return (min(len(actor.joints) for actor in self.actors) - 1) / RATE_HZ

    def joints_at(self, t: float) -> np.ndarray:
        """(N, 17, 3) in the world."""
        return np.array([sampled(actor.joints, np.array(t)) for actor in self.actors])

    def truth(self, t: float) -> tuple[Detections, np.ndarray]:
        """Each actor's box and keypoints, scored by their share in sight; and (N, 3) pelvises.

        The pelvises are in the optical frame.
        """
        joints = self.joints_at(t)
        now = np.full(len(joints), t)
        boxes, keypoints = outline(self.rig, joints, now)
        pelvis_m = self.rig.optical(joints, now)[:, body.PELVIS]
        return Detections(
            boxes, _in_sight(boxes, pelvis_m[:, 2], self.rig.camera), keypoints
        ), pelvis_m

    def detections(self, t: float) -> Detections:
        """What a faultless detector would find: everybody who is at least half in sight."""
        truth, _ = self.truth(t)
        seen = truth.scores > 0.5
        return Detections(truth.boxes[seen], truth.scores[seen], truth.keypoints[seen])


def outline(rig: Rig, joints: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(F, 4) boxes cut to the image and (F, 17, 3) COCO keypoints, of F poses at F times."""
    camera, optical_m = rig.camera, rig.optical(joints, t)
    radius_m = np.where(np.arange(17) == body.HEAD, 0.115, 0.05)
    pixels = camera.project(optical_m)
    radius_px = (radius_m * camera.focal_px[0] / optical_m[..., 2].clip(0.1))[..., None]
    boxes = np.hstack([(pixels - radius_px).min(axis=1), (pixels + radius_px).max(axis=1)])
    keypoints = camera.project(rig.optical(body.coco_points(joints), t))
    in_image = ((keypoints > 0) & (keypoints < camera.size)).all(axis=-1, keepdims=True)
    ahead = optical_m[..., 2].min(axis=1, keepdims=True) > 0.3
    return boxes.clip(0, camera.size * 2) * ahead, np.concatenate([keypoints, in_image], axis=-1)


def _in_sight(boxes: np.ndarray, depth_m: np.ndarray, camera: Camera) -> np.ndarray:
    """The share of each box's width that no nearer box covers; 0 for a sliver at the edge."""
    columns = boxes[:, :1] + np.linspace(0.2, 0.8, 9) * (boxes[:, 2:3] - boxes[:, :1])
    covered = (columns[..., None] > boxes[:, 0]) & (columns[..., None] < boxes[:, 2])
    hidden = (covered & (depth_m < depth_m[:, None])[:, None]).any(axis=2)
    width_m = (boxes[:, 2] - boxes[:, 0]) * depth_m / camera.focal_px[0]
    return (1 - hidden.mean(axis=1)) * (width_m > 0.2) * (boxes[:, 3] > boxes[:, 1])


def _placed(actor: Actor, rig: Rig, others: list[Actor], rng: Rng) -> Actor:
    t = np.arange(0, (len(actor.joints) - 1) / RATE_HZ, 0.25)
    path_m = sampled(actor.joints[:, body.PELVIS], t)
    weights = np.where(t < MEETING_S, 1, 0.15)
    middle_m = np.average(path_m, axis=0, weights=weights**2) * [1, 1, 0]
    slope = rig.camera.size[0] / 2 / rig.camera.focal_px[0]
    angles_rad = rng.uniform(0, 2 * np.pi, PLACES_TRIED)
    spots_m = rng.uniform(*RANGE_M, (PLACES_TRIED, 1)) * rng.uniform(
        [1, -slope, 0], [1, slope, 0], (PLACES_TRIED, 3)
    )
    spots_m += np.average(sampled(rig.position_m, t), axis=0, weights=weights**2) * [1, 1, 0]
    relative_m = np.broadcast_to(path_m - middle_m, (PLACES_TRIED, *path_m.shape))
    paths_m = (turned(relative_m, angles_rad) + spots_m[:, None]).swapaxes(0, 1)
    x, _, z = np.moveaxis(rig.optical(paths_m, t), -1, 0)
    good = (np.abs(x) + 0.3 < slope * z) & (z > RANGE_M[0]) & (z < RANGE_M[1])
    score = weights @ good - 3 * (np.hypot(x, z) < 1).sum(axis=0)
    for other in others:
        other_m = sampled(other.joints[:, :1], t)
        score -= 3 * (np.linalg.norm(paths_m - other_m, axis=-1) < PERSONAL_SPACE_M).sum(axis=0)
        other_x, _, other_z = np.moveaxis(rig.optical(other_m, t), -1, 0)
        in_line = np.abs(x * other_z - other_x * z) < 0.25 * (z + other_z)
        score -= IN_LINE_PENALTY * weights @ in_line
    best = np.argmax(score)
    return replace(actor, joints=turned(actor.joints - middle_m, angles_rad[best]) + spots_m[best])
