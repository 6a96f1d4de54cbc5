"""Sparse optical flow on each person's head and torso.

A walker's torso bobs by a centimetre or two: a pixel or so per frame. Detector boxes and
keypoints are too coarse for that; Lucas-Kanade on a few points is not.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from visinertial_ros.vision.camera_motion import inside
from visinertial_ros.vision.detections import HIPS, SEEN, SHOULDERS
from visinertial_ros.vision.pyramid import Pyramid
from visinertial_ros.vision.sightings import CROWN_TO_SHOULDER, SHOULDER_TO_HIP

MAX_STATURE_PX = 340  # taller people are measured on a reduced image: the cost stays bounded
WINDOW_PX = 11
SEARCH_STATURES = 0.08  # beyond the motion expected
MIN_TEXTURE = 1e-4  # smallest eigenvalue of a window's gradients, as OpenCV scales it
GOOD_TEXTURE = 4e-3
MIN_QUALITY = 0.25
NEARER_TOLERANCE = 0.95  # two people this close in size may each hide the other

# Down the spine from the shoulders (0) to the hips (1), and across it in half-widths.
_ALONG, _ACROSS = np.array(
    [(-0.42, -0.25), (-0.42, 0.25), (-0.24, 0.0)]
    + [(along, across) for along in (0.0, 0.2, 0.45, 0.7) for across in (-0.6, 0.0, 0.6)]
).T


@dataclass(frozen=True)
class BodyFlow:
    """How N people moved in the image between two frames, the camera's motion included."""

    quality: np.ndarray  # (N,) 0 where nothing could be measured
    centre_px: np.ndarray  # (N, 2) where on the body `shift_px` applies
    shift_px: np.ndarray  # (N, 2)
    zoom: np.ndarray  # (N,) relative change of height


def body_flow(
    before: Pyramid, after: Pyramid, people: np.ndarray, expected_px: np.ndarray
) -> BodyFlow:
    """Measure the motion of `people` (`SIGHTING` records), starting from `expected_px` (N, 2)."""
    points = _torso_points(people)
    usable = ~_hidden(points, people)
    shifts, weights = np.zeros_like(points), np.zeros(usable.shape)
    for i in np.flatnonzero(usable.mean(axis=1) >= MIN_QUALITY):
        shifts[i, usable[i]], weights[i, usable[i]] = _follow(
            before, after, points[i, usable[i]], expected_px[i], float(people["stature_px"][i])
        )
    return _rigid_motion(points, shifts, weights, people["stature_px"])


def _torso_points(people: np.ndarray) -> np.ndarray:
    """(N, 15, 2) points on the head and torso: by keypoints where seen, else by the box."""
    box, keypoints, stature = people["box"], people["keypoints"], people["stature_px"]
    shoulders, hips = keypoints[:, SHOULDERS].mean(axis=1), keypoints[:, HIPS].mean(axis=1)
    by_box = np.column_stack([box[:, ::2].mean(axis=1), box[:, 1] + CROWN_TO_SHOULDER * stature])
    neck = np.where(shoulders[:, 2:] > SEEN, shoulders[:, :2], by_box)
    upright = np.outer(stature, [0, SHOULDER_TO_HIP])
    spine = np.where(hips[:, 2:] > SEEN, hips[:, :2] - neck, upright)
    span = np.abs(keypoints[:, SHOULDERS[0], 0] - keypoints[:, SHOULDERS[1], 0])
    points = neck[:, None] + _ALONG[:, None] * spine[:, None]
    points[..., 0] += np.outer(np.clip(span / 2, 0.055 * stature, 0.1 * stature), _ACROSS)
    return points


def _nearness(people: np.ndarray) -> np.ndarray:
    """Larger for people nearer the camera: they look taller, and their feet are lower."""
    feet = people["box"][:, 1] + people["stature_px"]
    return people["stature_px"] + feet - people["box"][:, 1].min(initial=np.inf)


def _hidden(points: np.ndarray, people: np.ndarray) -> np.ndarray:
    """(N, P): points behind a nearer person, whose gait they would show instead."""
    near = _nearness(people)
    in_front = (near > NEARER_TOLERANCE * near[:, None]) & ~np.eye(len(people), dtype=bool)
    in_front &= people["unseen_s"] <= people["unseen_s"][:, None]
    in_front |= (people["unseen_s"] == 0) & (people["unseen_s"][:, None] > 0)
    return (inside(points, people["box"]) & in_front[:, None]).any(axis=2)


def _follow(
    before: Pyramid, after: Pyramid, points: np.ndarray, expected_px: np.ndarray, stature_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's shift, and a weight from 0 (lost, or no texture) to 1."""
    level = before.level_for(stature_px, MAX_STATURE_PX)
    reduction = 2**level
    start, guess = points / reduction, (points + expected_px) / reduction
    margin = SEARCH_STATURES * stature_px / reduction + WINDOW_PX
    x1, y1 = np.maximum(np.minimum(start, guess).min(axis=0) - margin, 0).astype(int)
    x2, y2 = np.maximum(np.maximum(start, guess).max(axis=0) + margin, 0).astype(int)
    crop_before, crop_after = before[level][y1:y2, x1:x2], after[level][y1:y2, x1:x2]
    if min(crop_before.shape) <= WINDOW_PX:
        return np.zeros_like(points), np.zeros(len(points))
    start, guess = ((p - (x1, y1)).astype(np.float32) for p in (start, guess))
    end, found, texture = cv2.calcOpticalFlowPyrLK(
        crop_before,
        crop_after,
        start,
        guess,
        winSize=(WINDOW_PX, WINDOW_PX),
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.01),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
        minEigThreshold=MIN_TEXTURE,
    )
    weights = np.where(found > 0, np.sqrt(np.clip(texture / GOOD_TEXTURE, 0, 1)), 0)
    return np.where(found > 0, end - start, 0) * reduction, weights[:, 0]


def _rigid_motion(
    points: np.ndarray, shifts: np.ndarray, weights: np.ndarray, stature_px: np.ndarray
) -> BodyFlow:
    """The shift and zoom of the points that move together."""
    apart = np.linalg.norm(shifts[:, :, None] - shifts[:, None], axis=3)
    medoid = np.where(weights > 0, (apart * weights[:, None]).sum(axis=2), np.inf).argmin(axis=1)
    everyone = np.arange(len(points))
    # A point on a swinging arm or on the background strays by about the torso's own shift.
    tolerance = 0.002 * stature_px + 0.25 * np.linalg.norm(shifts[everyone, medoid], axis=1)
    agreement = np.exp(-((apart[everyone, medoid] / tolerance[:, None]) ** 2) / 2)
    quality = (agreement * (weights > 0)).mean(axis=1)
    weights = weights * agreement + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    centre, shift = (np.einsum("np,npc->nc", weights, values) for values in (points, shifts))
    # Only height tells range: a torso's width also changes as it turns.
    down = points[..., 1] - centre[:, 1:]
    spread = (weights * down**2).sum(axis=1) + (0.02 * stature_px) ** 2
    zoom = (weights * down * shifts[..., 1]).sum(axis=1) / spread
    return BodyFlow(np.where(quality >= MIN_QUALITY, quality, 0), centre, shift, zoom)
