"""Position errors of people in view, by range and by what the robot knows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, groupby
from operator import attrgetter
from pathlib import Path
from typing import cast

import numpy as np
from tqdm import tqdm

from visinertial_ros.evaluation.positioning import sensors
from visinertial_ros.evaluation.tables import markdown
from visinertial_ros.positioning.depth import DepthImage
from visinertial_ros.positioning.places import Places
from visinertial_ros.simulation import body
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.real_walks import load_walks, walk_actors
from visinertial_ros.simulation.rendering import render
from visinertial_ros.simulation.scene import Rig, Scene
from visinertial_ros.simulation.signals import RATE_HZ, Rng, sampled, turned
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.detections import Detector
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.sightings import Sightings
from visinertial_ros.vision.tracker import PeopleTracker

PINHOLE = Camera.from_field_of_view((1280, 720), 70.0)
FISHEYE = Camera((1280, 720), (520.0, 520.0), (640.0, 360.0), (-0.03, 0.005, 0, 0), fisheye=True)
BANDS_M = ((1, 2), (2, 4), (4, 6), (6, 8))
CLIP_S, SETTLING_S = 4.0, 1.0  # no lock comes sooner after a person appears
NEAREST_M, HEADINGS_TRIED = 0.7, 30
TARGET_SHARE, TARGET_M = 0.1, 0.05
CHI2_95_3D = 7.81


@dataclass(frozen=True)
class Condition:
    name: str
    tf: bool = False
    legs: bool = True
    keypoints: bool = True
    depth: bool = False
    camera: Camera = PINHOLE


RENDERED = (
    Condition("Body size alone"),
    Condition("Floor from TF", tf=True),
    Condition("Depth", depth=True),
    Condition("Boxes without keypoints", keypoints=False),
    Condition("Legs out of frame", legs=False),
    Condition("Legs out of frame, TF", tf=True, legs=False),
)
CONDITIONS = (*RENDERED, Condition("Fisheye", camera=FISHEYE))  # the renderer has no lens


def position_table(
    data: Path, split: str, rng: Rng, *, clips: int, detector: Detector | None, rendered_clips: int
) -> str:
    """Rows with simulated detections; and, given a `detector`, rows with its own."""
    walks = [walk for walk in load_walks(data, split) if walk.has_truth]
    actors = walk_actors(walks, round(CLIP_S * RATE_HZ), rng, apart_s=0)
    rows = [*_rows("", CONDITIONS, actors, clips, sensors.simulated_sightings, rng)]
    if detector:
        rows += _rows("YOLO: ", RENDERED, actors, rendered_clips, partial(_tracked, detector), rng)
    bands = [f"{near}–{far} m" for near, far in BANDS_M]
    return markdown(["Median / 90th percentile", *bands, "In target", "In 95% bound"], rows)


def _row(name: str, condition: Condition, errors: np.ndarray) -> list[str]:
    """`errors` has a row from `_placed` for each frame."""
    range_m, error_m, covered = errors[(errors[:, 0] >= 1) & (errors[:, 0] <= 8)].T
    error, target, unit = (
        (error_m, TARGET_M, " cm") if condition.depth else (error_m / range_m, TARGET_SHARE, "%")
    )
    bands = [100 * error[(range_m >= near) & (range_m < far)] for near, far in BANDS_M]
    cells = [
        f"{np.median(band):.1f} / {np.percentile(band, 90):.1f}{unit}" if len(band) else ""
        for band in bands
    ]
    return [name, *cells, f"{np.mean(error <= target):.0%}", f"{covered.mean():.0%}"]


def _rows(
    prefix: str,
    conditions: Sequence[Condition],
    actors: Iterator[Actor],
    clips: int,
    look: Callable[[Scene, Rng], Sequence[Sightings]],
    rng: Rng,
) -> Iterator[list[str]]:
    """Conditions that have the same picture are scored on the same clips."""
    for _, alike in groupby(conditions, attrgetter("legs", "camera")):
        errors: dict[Condition, list[tuple[float, float, bool]]] = {each: [] for each in alike}
        for _, band in zip(tqdm(range(clips), disable=None, leave=False), cycle(BANDS_M)):
            actor = sensors.resized(next(actors), rng)
            scene = _scene(actor, rng.uniform(*band), next(iter(errors)), rng)
            frames = look(scene, rng)
            for condition, found in errors.items():
                found += _placed(scene, frames, condition, rng)
        for condition, found in errors.items():
            yield _row(prefix + condition.name, condition, np.reshape(found, (-1, 3)))


def _scene(actor: Actor, range_m: float, condition: Condition, rng: Rng) -> Scene:
    """The person passes a random spot at that range, in the middle of what is scored."""
    rig = Rig.draw(len(actor.joints), condition.camera, rng, moving=rng.random() < 0.5)
    t = np.array((CLIP_S + SETTLING_S) / 2)
    across = rng.uniform(0.15, 0.85) * condition.camera.size[0]
    ray = condition.camera.rays(np.array([across, condition.camera.centre_px[1]]))
    spot_m = sampled(rig.position_m, t) + sampled(rig.axes, t) @ ray * range_m / np.hypot(*ray[::2])
    centred = actor.joints - sampled(actor.joints[:, body.PELVIS], t) * [1, 1, 0]
    times_s = np.arange(0, CLIP_S, 0.2)
    for _ in range(HEADINGS_TRIED):
        joints = turned(centred, rng.uniform(0, 2 * np.pi)) + spot_m * [1, 1, 0]
        knees_m = rig.optical(sampled(joints[:, body.KNEES], times_s), times_s)
        if knees_m[..., 2].min() > NEAREST_M:
            break
    else:  # they would walk through the robot
        return _scene(actor, range_m + 0.2, condition, rng)
    if not condition.legs:  # the same picture, moved down until the knees are just below it
        rows = rig.camera.project(knees_m)[..., 1]
        (x, y), height = rig.camera.centre_px, rig.camera.size[1]
        centre_px = x, y + max(height - rows.min(), 0)
        rig = replace(rig, camera=replace(rig.camera, centre_px=centre_px))
    return Scene(rig, [replace(actor, joints=joints)])


def _tracked(detector: Detector, scene: Scene, rng: Rng) -> list[Sightings]:
    tracker = PeopleTracker(detector, 3.0)
    times_s = np.arange(0, scene.duration_s, 1 / sensors.FRAME_RATE_HZ)
    frames = map(Frame.from_bgr, times_s, render(scene, times_s, rng))
    return [tracker.update(frame) for frame in frames]


def _placed(
    scene: Scene, frames: Sequence[Sightings], condition: Condition, rng: Rng
) -> Iterator[tuple[float, float, bool]]:
    """For each frame: the true range, the error, and whether the covariance allows it."""
    places, appeared_s = Places(), np.inf
    views = sensors.viewpoints(scene.rig, [frame.t for frame in frames], rng, tf=condition.tf)
    for sightings, viewpoint in zip(frames, views, strict=True):
        t = sightings.t
        sightings = replace(sightings, people=sightings.people.copy())
        sightings.people["keypoints"] *= condition.keypoints
        scan = cast(np.ndarray, sensors.DepthScan(scene, t, rng))
        depth = DepthImage(t, scan) if condition.depth else None
        found = places.update(sightings, scene.rig.camera, viewpoint, depth)
        appeared_s = min(appeared_s, t) if len(sightings.in_view) else np.inf
        if t - appeared_s >= SETTLING_S:
            true_m = scene.rig.optical(scene.joints_at(t)[:, :1], np.array([t]))[0, 0]
            pose = viewpoint.pose_from_camera(found[sightings.in_view["track_id"][0]])
            error_m = pose.position_m - true_m
            surprise = error_m @ np.linalg.solve(pose.covariance_m2, error_m)
            yield (
                float(np.linalg.norm(true_m)),
                float(np.linalg.norm(error_m)),
                surprise < CHI2_95_3D,
            )
