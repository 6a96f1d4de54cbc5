"""Draws a scene: textured capsules in a round courtyard. Simple, but YOLO sees people in it."""

from collections.abc import Iterator

import cv2
import numpy as np

from visinertial_ros.simulation import body
from visinertial_ros.simulation.scene import Rig, Scene
from visinertial_ros.simulation.signals import Rng, sampled

SKINS = np.array([(150, 180, 225), (120, 155, 205), (85, 120, 170), (60, 85, 125), (45, 60, 90)])
SPRITE_PX_PER_M = 160
WALL_RADIUS_M, WALL_HEIGHT_M = 24.0, 16.0
GROUND_PX_PER_M = 20
SENSOR_NOISE = 2.0  # grey levels


def render(scene: Scene, times_s: np.ndarray, rng: Rng) -> Iterator[np.ndarray]:
    """A BGR image for each time."""
    courtyard = _Courtyard(rng)
    figures = [_Figure(rng) for _ in scene.actors]
    width, height = scene.rig.camera.size
    noise = np.abs(rng.normal(0, SENSOR_NOISE * 1.66, (height + 64, width, 3))).astype(np.uint8)
    still = None if scene.rig.moving else courtyard.seen_from(scene.rig, 0.0)
    for t in times_s:
        image = courtyard.seen_from(scene.rig, t) if still is None else still.copy()
        joints = scene.joints_at(t)
        points_m = scene.rig.optical(
            np.concatenate([joints, body.coco_points(joints)[:, :3]], axis=1),
            np.full(len(joints), t),
        )
        for index in np.argsort(-points_m[:, body.PELVIS, 2]):
            if points_m[index, :, 2].min() > 0.3:
                figures[index].draw(image, points_m[index], scene.rig)
        row = rng.integers(64)
        yield cv2.add(image, noise[row : row + height], dst=image)


def _mottle(shape: tuple[int, int], grain_px: float, rng: Rng) -> np.ndarray:
    coarse = rng.standard_normal([int(side / grain_px) + 2 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)[..., None]


class _Courtyard:
    """A floor and a wall, folded flat into one picture so that one remap draws both."""

    def __init__(self, rng: Rng) -> None:
        self._centre_px = round((WALL_RADIUS_M + WALL_HEIGHT_M) * GROUND_PX_PER_M)
        side, centre = 2 * self._centre_px, (self._centre_px,) * 2
        wall_px = WALL_RADIUS_M * GROUND_PX_PER_M
        picture = np.full((side, side, 3), rng.uniform(140, 200) + rng.normal(0, 8, 3), np.uint8)
        for _ in range(500):  # doors, windows and posters
            angle_deg = rng.uniform(0, 360)
            radius_px = wall_px + rng.uniform(0, 1) ** 2 * WALL_HEIGHT_M * GROUND_PX_PER_M
            direction = np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])
            panel = (
                tuple(centre + radius_px * direction),
                tuple(rng.uniform(10, 50, 2)),
                angle_deg,
            )
            colour = (rng.uniform(70, 220) + rng.normal(0, 18, 3)).tolist()
            cv2.fillConvexPoly(picture, cv2.boxPoints(panel).astype(np.int32), colour)
        floor = (rng.uniform(90, 160) + rng.normal(0, 6, 3)).tolist()
        cv2.circle(picture, centre, round(wall_px), floor, -1)
        grain = _mottle((side, side), 5, rng) * 3 + _mottle((side, side), 25, rng) * 5
        self._picture = cv2.GaussianBlur((picture + grain).clip(0, 240).astype(np.uint8), (3, 3), 0)

    def seen_from(self, rig: Rig, t: float) -> np.ndarray:
        width, height = rig.camera.size
        # Rays are cast on a coarse grid, spaced as cv2.resize will assume.
        columns, rows = (
            (np.arange(n // k) + 0.5) * n / (n // k) for n, k in ((width, 16), (height, 4))
        )
        rays = rig.camera.rays(np.stack(np.meshgrid(columns, rows), axis=-1))
        rays = rays @ sampled(rig.axes, np.array(t)).T
        eye_m = sampled(rig.position_m, np.array(t))
        level, toward = (rays[..., :2] ** 2).sum(axis=-1), rays[..., :2] @ eye_m[:2]
        inside = WALL_RADIUS_M**2 - eye_m[:2] @ eye_m[:2]
        to_wall = (np.sqrt(toward**2 + level * max(inside, 1)) - toward) / level
        to_floor = eye_m[2] / np.maximum(-rays[..., 2], 1e-9)
        hit_m = eye_m + rays * np.minimum(to_wall, to_floor)[..., None]
        flat_m = hit_m[..., :2] * (1 + hit_m[..., 2:] / WALL_RADIUS_M)
        where = (flat_m * GROUND_PX_PER_M + self._centre_px).astype(np.float32)
        where = cv2.resize(where, (width, height))
        return cv2.remap(self._picture, where, None, cv2.INTER_LINEAR)


def _sprite(
    colour: np.ndarray, length_m: float, radii_m: tuple[float, float], texture: float, rng: Rng
) -> np.ndarray:
    """An upright, shaded BGRA capsule; its radius goes from the first at the top to the second."""
    widest_m = max(radii_m)
    shape = (
        round((length_m + 2 * widest_m) * SPRITE_PX_PER_M) + 4,
        round(2 * widest_m * SPRITE_PX_PER_M) + 4,
    )
    y_m, x_m = (np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2) / SPRITE_PX_PER_M
    on_axis_m = y_m.clip(-length_m / 2, length_m / 2)
    radius_m = np.interp(on_axis_m, [-length_m / 2, length_m / 2], radii_m)
    off_axis = np.hypot(x_m, y_m - on_axis_m) / radius_m
    shade = (0.6 + 0.4 * np.sqrt((1 - (x_m / radius_m) ** 2).clip(0)))[..., None]
    cloth = texture * (_mottle(shape, 3, rng) * 0.5 + _mottle(shape, 9, rng))
    alpha = ((1 - off_axis) * radius_m * SPRITE_PX_PER_M + 0.5).clip(0, 1) * 255
    return np.dstack([((colour + cloth) * shade).clip(0, 255), alpha]).astype(np.uint8)


class _Figure:
    """One person's clothes, drawn bone by bone from the farthest."""

    def __init__(self, rng: Rng) -> None:
        skin = SKINS[rng.integers(len(SKINS))]
        top = rng.uniform(30, 220, 3) if rng.random() < 0.7 else np.full(3, rng.uniform(30, 90))
        trousers = rng.uniform(25, 110) + rng.normal(0, 15, 3)
        sleeve = top if rng.random() < 0.6 else skin
        hair, shoe, weave = (
            rng.uniform(15, 70) * np.array([0.7, 0.9, 1.2]),
            np.full(3, 35),
            rng.uniform(4, 14),
        )
        limbs = [
            (body.SHOULDERS, body.ELBOWS, top, 0.28, (0.055, 0.045)),
            (body.ELBOWS, body.WRISTS, sleeve, 0.26, (0.043, 0.033)),
            (body.WRISTS, body.WRISTS, skin, 0.04, (0.04, 0.04)),
            (body.HIPS, body.KNEES, trousers, 0.43, (0.09, 0.065)),
            (body.KNEES, body.ANKLES, trousers, 0.43, (0.063, 0.045)),
            (body.ANKLES, body.TOES, shoe, 0.16, (0.045, 0.04)),
        ]
        self._limbs = [
            (start[side], end[side], _sprite(colour, length_m, radii_m, weave, rng), max(radii_m))
            for start, end, colour, length_m, radii_m in limbs
            for side in (0, 1)
        ]
        self._torso = _sprite(top, 0.34, (0.17, 0.155), weave, rng)
        self._skin, self._hair = (_sprite(c, 0.04, (0.09, 0.085), 4, rng) for c in (skin, hair))
        self._dot = _sprite(np.full(3, 30), 0.0, (0.02, 0.02), 0, rng)

    def draw(self, image: np.ndarray, points_m: np.ndarray, rig: Rig) -> None:
        """`points_m`: the 17 joints, then the nose and both eyes, in the optical frame."""
        pixels, depth_m = rig.camera.project(points_m), points_m[:, 2]
        px_per_m = rig.camera.focal_px[0] / depth_m[body.PELVIS]
        neck, pelvis = pixels[body.NECK], pixels[body.PELVIS]
        parts = [
            (
                (depth_m[start] + depth_m[end]) / 2,
                sprite,
                pixels[start],
                pixels[end],
                radius_m,
                radius_m,
            )
            for start, end, sprite, radius_m in self._limbs
        ]
        span_m = np.abs(np.diff(pixels[body.SHOULDERS, 0]))[0] / px_per_m
        chest, waist = neck + 0.2 * (pelvis - neck), neck + 0.92 * (pelvis - neck)
        parts.append(
            (
                depth_m[body.PELVIS] - 0.04,
                self._torso,
                chest,
                waist,
                np.hypot(0.12, 0.38 * span_m),
                0.12,
            )
        )
        self._draw_head(image, pixels, depth_m, px_per_m)
        for _, sprite, start, end, radius_m, cap_m in sorted(parts, key=lambda part: -part[0]):
            _stamp(image, sprite, start, end, radius_m * px_per_m, cap_m * px_per_m)

    def _draw_head(
        self, image: np.ndarray, pixels: np.ndarray, depth_m: np.ndarray, px_per_m: float
    ) -> None:
        head, neck, (nose, *eyes) = pixels[body.HEAD], pixels[body.NECK], pixels[17:]
        up, ahead = np.array([0, -0.02 * px_per_m]), 0.22 * (nose - head)
        _stamp(image, self._skin, head, neck, 0.048 * px_per_m, 0.04 * px_per_m)
        layers = [
            (self._hair, head + up - ahead / 2, 0.092),
            (self._skin, head - up / 2 + ahead, 0.08),
        ]
        facing_away = depth_m[17] > depth_m[body.HEAD] + 0.04
        for sprite, centre, radius_m in layers[::-1] if facing_away else layers:
            _stamp(
                image, sprite, centre + up, centre - up, radius_m * px_per_m, radius_m * px_per_m
            )
        for eye, eye_depth_m in zip(eyes, depth_m[18:], strict=True):
            if eye_depth_m < depth_m[body.HEAD]:
                _stamp(image, self._dot, eye, eye, 0.012 * px_per_m, 0.01 * px_per_m)
        if depth_m[17] < depth_m[body.HEAD]:
            mouth = head + 0.75 * (nose - head) - 2 * up
            _stamp(image, self._dot, mouth, mouth, 0.022 * px_per_m, 0.006 * px_per_m)


def _stamp(
    image: np.ndarray,
    sprite: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    radius_px: float,
    cap_px: float,
) -> None:
    """Blend a sprite into the image along a bone, to a fraction of a pixel."""
    length_px = float(np.hypot(*(end - start)))
    along = (end - start) / length_px if length_px > 1e-6 else np.array([0.0, 1.0])
    margin_px = 1.1 * max(radius_px, cap_px) + 2
    x1, y1 = np.maximum(np.minimum(start, end) - margin_px, 0).astype(int)
    x2, y2 = np.maximum(np.maximum(start, end) + margin_px, 0).astype(int)
    region = image[y1:y2, x1:x2]
    if not region.size:
        return
    size = np.array(sprite.shape[1::-1])
    linear = (
        np.column_stack([(along[1], -along[0]), along])
        * (2 * radius_px, length_px + 2 * cap_px)
        / (size - 4)
    )
    origin = (start + end) / 2 - (x1, y1) - linear @ ((size - 1) / 2)
    warped = cv2.warpAffine(sprite, np.column_stack([linear, origin]), region.shape[1::-1])
    alpha = warped[..., 3] * np.float32(1 / 255)
    region[:] = cv2.blendLinear(cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR), region, alpha, 1 - alpha)
