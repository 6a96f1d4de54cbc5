"""What the tracker would measure of an actor, without drawing a pixel.

The sizes of the errors span those seen on rendered scenes, at the low end, and on street video.
"""

import numpy as np

from visinertial_ros.simulation import body
from visinertial_ros.simulation.scene import Rig, outline
from visinertial_ros.simulation.signals import RATE_HZ, Rng, episodes, sampled, wander
from visinertial_ros.vision.gestures import STANDING_STATURES_PER_S
from visinertial_ros.vision.sightings import SIGHTING

STATURE_M = 1.75
FRAME_RATES_HZ = (10, 12, 15, 15, 20, 25, 30, 30, 30, 30, 30, 60)
SWAPPED_SIDES = [0, *(k + 1 if k % 2 else k - 1 for k in range(1, 17))]


def frame_times(duration_s: float, rng: Rng) -> np.ndarray:
    """The times of a camera's frames, a few of them dropped."""
    t = np.arange(0, duration_s, 1 / rng.choice(FRAME_RATES_HZ))
    return t[(rng.random(len(t)) > rng.choice([0, 0, 0.03, 0.15])) | (t == 0)]


def observe(
    rig: Rig, joints: np.ndarray, t: np.ndarray, rng: Rng, *, hidden_at_times: bool
) -> np.ndarray:
    """`SIGHTING` records of one body for the frames at `t[1:]`."""
    errors = _Errors(t[1:], rng)
    # Some cameras stamp frames evenly that they did not take evenly.
    taken = t + rng.choice([0, 0, 0.15]) * np.median(np.diff(t)) * rng.normal(size=len(t)).clip(
        -2, 2
    )
    poses = sampled(joints, taken)
    people = np.zeros(len(t) - 1, SIGHTING)
    _add_flow(people, rig, poses, t, errors)
    _add_detections(people, rig, poses[1:], t[1:], errors)
    if hidden_at_times:
        _hide_at_times(people, errors)
    speed = np.linalg.norm(people["torso_flow_pxps"], axis=1) / people["stature_px"]
    people["limb_flow_pxps"][speed > STANDING_STATURES_PER_S] = 0
    return people


class _Errors:
    """Random signals at the frames' times, and how bad this camera is: from 0 to 1."""

    def __init__(self, t: np.ndarray, rng: Rng) -> None:
        self.t, self.rng, self.badness = t, rng, rng.random() ** 2
        self._count = int(t[-1] * RATE_HZ) + 2

    def slow(self, sigma_s: float, *shape: int) -> np.ndarray:
        return sampled(wander(self.rng, (self._count, *shape), sigma_s), self.t)

    def spiky(self, *shape: int) -> np.ndarray:
        return self.rng.standard_t(4, (len(self.t), *shape))

    def spells(self, on_s: tuple[float, float], off_s: tuple[float, float]) -> np.ndarray:
        return sampled(episodes(self.rng, self._count, on_s, off_s), self.t) > 0.5


def _add_flow(
    people: np.ndarray, rig: Rig, poses: np.ndarray, t: np.ndarray, errors: _Errors
) -> None:
    rng, camera, elapsed_s = errors.rng, rig.camera, np.diff(t)[:, None]
    high = rng.uniform(0.6, 0.95)
    chest_m = high * poses[:, body.NECK, None] + (1 - high) * poses[:, body.PELVIS, None]
    points_m = np.concatenate([chest_m, poses[:, body.WRISTS]], axis=1)
    now = rig.optical(points_m[1:], t[1:])
    # Taking out the background's motion undoes the camera's turning, and part of its driving.
    driven_m = np.diff(sampled(rig.position_m, t), axis=0)[:, None] * rng.uniform(0.3, 1)
    before = rig.optical(points_m[:-1] + driven_m, t[1:])
    depth_m = now[:, 0, 2].clip(0.5)
    stature_px = (STATURE_M * camera.focal_px[0] / depth_m)[:, None]
    pixels = camera.project(now)
    flow = (pixels - camera.project(before)) / (elapsed_s * stature_px)[:, None]
    torso = flow[:, 0]
    speed = np.linalg.norm(torso, axis=1, keepdims=True).clip(0, 2)
    active = speed + np.abs(torso[:, 1]).mean() * 4 + 0.1

    noise = (0.003 + 0.035 * errors.badness * active + 0.008 * rig.moving) * errors.spiky(2)
    noise += (0.002 + 0.03 * errors.badness * active) * errors.slow(0.07, 2) * [1.6, 0.7]
    noise += 0.03 * rig.moving * errors.slow(0.6, 2) * [1, 0.4]
    people["torso_flow_pxps"] = (torso * [1, rng.uniform(0.85, 1.3)] + noise) * stature_px
    zoom = (before[:, 0, 2] - now[:, 0, 2]) / depth_m / elapsed_s[:, 0] * rng.uniform(0.7, 1.15)
    zoom += (0.025 + 0.14 * errors.badness) * (0.3 + active[:, 0]) * errors.spiky()
    zoom += (0.02 + 0.12 * errors.badness) * active[:, 0] * errors.slow(0.12)
    # Swinging arms and bending clothes stretch a torso in step with the gait.
    zoom += rng.normal(0, errors.badness) * (torso[:, 1] - torso[:, 1].mean())
    people["zoom_per_s"] = zoom + (0.015 + 0.04 * rig.moving) * errors.slow(1.0)
    people["limb_flow_pxps"] = _fastest_limb(flow[:, 1:] - flow[:, :1], rig, errors) * stature_px
    turned_px = camera.project(rig.optical(points_m[1:, :1], t[:-1]))[:, 0] - pixels[:, 0]
    people["camera_flow_pxps"] = np.linalg.norm(turned_px / elapsed_s, axis=1)
    people["camera_flow_pxps"] += 0.01 * errors.badness * np.abs(errors.spiky()) * stature_px[:, 0]

    quality = 1 - (0.02 + 0.3 * errors.badness) * (0.5 + np.abs(errors.slow(0.06)))
    in_view = ((pixels[:, 0] > 0) & (pixels[:, 0] < camera.size)).all(axis=1) & (depth_m > 0.8)
    people["flow_quality"] = quality.clip(0.25, 1) * in_view * (elapsed_s[:, 0] < 0.21)
    people["stature_px"] = stature_px[:, 0]


def _fastest_limb(wrists: np.ndarray, rig: Rig, errors: _Errors) -> np.ndarray:
    rng = errors.rng
    speeds = np.linalg.norm(wrists, axis=2) * np.exp(0.25 * errors.slow(0.1, 2))
    limb = wrists[np.arange(len(wrists)), speeds.argmax(axis=1)]
    speed = speeds.max(axis=1)[:, None]
    limb = limb * rng.uniform(0.6, 1.1) * (1 + 0.15 * errors.slow(0.1, 1))
    limb += (0.04 + 0.2 * errors.badness) * speed.clip(0, 2) * errors.spiky(2)
    limb += (rng.random((len(limb), 1)) < rng.uniform(0, 0.06)) * errors.spiky(2)
    # Slow limbs change too few pixels; others are behind the body or within a neighbour's reach.
    missed = speed[:, 0] < rng.uniform(0.03, 0.15)
    missed |= errors.spells((0.2, 2), (0.5, 6)) & (rng.random() < 0.4)
    limb *= ~missed[:, None] & (rng.random() > 0.1)
    return limb + rig.moving * rng.uniform(0, 0.08) * errors.spiky(2)


def _add_detections(
    people: np.ndarray, rig: Rig, poses: np.ndarray, t: np.ndarray, errors: _Errors
) -> None:
    """Boxes and keypoints are detected a few times a second, and carried by the flow between."""
    rng = errors.rng
    _, detected, latest = np.unique(
        t // rng.uniform(0.15, 0.55), return_index=True, return_inverse=True
    )
    boxes, keypoints = outline(rig, poses[detected], t[detected])
    stature_px = people["stature_px"][detected] * rng.uniform(0.9, 1.12)
    stature_px *= 1 + (0.01 + 0.04 * errors.badness) * rng.standard_t(4, len(detected)).clip(-6, 6)
    boxes += 0.015 * stature_px[:, None] * rng.normal(size=boxes.shape)
    error = rng.normal(0, 0.008, (17, 2)) + rng.uniform(0.005, 0.02) * rng.standard_t(
        3, (len(detected), 17, 2)
    )
    keypoints[..., :2] += error * stature_px[:, None, None]
    flipped = rng.random(len(detected)) < rng.choice([0, 0.03, 0.15, 0.5])
    keypoints[flipped] = keypoints[flipped][:, SWAPPED_SIDES]
    keypoints[..., 2] *= rng.random((len(detected), 17)) > rng.choice(
        [0, 0.05, 0.2, 1], p=[0.4, 0.3, 0.2, 0.1]
    )
    travelled = np.cumsum(people["torso_flow_pxps"] * np.diff(t, prepend=t[0])[:, None], axis=0)
    carried = travelled - travelled[detected][latest]
    people["box"] = boxes[latest] + np.tile(carried, 2)
    people["keypoints"] = keypoints[latest]
    people["keypoints"][..., :2] += carried[:, None]
    people["stature_px"] = stature_px[latest]


def _hide_at_times(people: np.ndarray, errors: _Errors) -> None:
    """Others pass in front. Just before the mask takes hold, the flow can show their gait."""
    rng = errors.rng
    hidden = errors.spells((0.1, 1.6), (0.7, 5))
    nearly = np.convolve(hidden, np.ones(2 * rng.integers(1, 6) + 1), "same") > 0
    people["flow_quality"] *= np.where(nearly, rng.uniform(0.3, 0.8), 1) * ~hidden
    fooled = nearly & errors.spells((0.1, 0.5), (0.3, 2))
    theirs = errors.slow(1.0, 2) * [0.7, 0.03] + errors.slow(0.08, 2) * 0.12
    people["torso_flow_pxps"][fooled] = (theirs * people["stature_px"][:, None])[fooled]
