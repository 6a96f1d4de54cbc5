"""How far away a tracked person is, from how high each part of their body looks.

A landmark at height z above the camera, on somebody d away, is seen at a slope of z / d. Average
proportions give d at first sight; the floor, if known, adds to that. Each later detection also
refines the person's own heights, so the range holds when their legs or head leave the image.
"""

import math
from dataclasses import dataclass

import numpy as np

from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.detections import (
    ANKLES,
    EARS,
    EYES,
    HIPS,
    KNEES,
    SEEN,
    SHOULDERS,
    WRISTS,
)

STATURE_M, STATURE_SIGMA_M = 1.71, 0.095  # adults of both sexes
CROWN, FACE, SHOULDER, HIP, KNEE, ANKLE, SOLE, TILT, NEARNESS = range(9)  # rows of the state
# By landmark: its height as a share of stature (Drillis and Contini, with a walker's lifted foot),
# how much that differs between people, and how much between detections.
SHARES = np.array([1.0, 0.93, 0.81, 0.53, 0.295, 0.065, 0.0])
PERSONAL_M = np.array([0.02, 0.02, 0.025, 0.03, 0.025, 0.015, 0.02])
JITTER_M = np.array([0.03, 0.025, 0.025, 0.03, 0.035, 0.035, 0.06])
JITTER_PX = 1.0
BOB_M = 0.02  # all landmarks rise and fall together
SHAKE_RAD = 0.005
OUTLIER_SIGMAS = 2.0

_MEMBERS = np.zeros((len(SHARES), 17))  # which keypoints make each landmark
for _row, _keypoints in enumerate((EYES + EARS, SHOULDERS, HIPS, KNEES, ANKLES), FACE):
    _MEMBERS[_row, _keypoints] = 1

WIDTH_M, WIDTH_GAIN = 0.5, 0.2  # of a box: all there is to go by when head and feet are cut off
# Relative errors of the range that a fit starts from. An expected one repeats earlier errors.
FIRST_SIGMA, EXPECTED_SIGMA, DEPTH_SIGMA = 0.6, 0.2, 0.02
EDGE = 0.03  # of stature: a box or keypoint this near the image's edge may be cut off by it
KNEE_EDGE = 0.15
NEAREST_TOE_M = 0.2  # the bottom of a box is the nearer foot
UPRIGHT_THIGH = 0.45  # of the torso's height; a standing person's is 0.83
SHOULDER_SPAN_M = 0.35
FRONT_RADIUS_M, SIDE_RADIUS_M = 0.11, 0.19  # from clothes to spine; from the side, with an arm
MEMORY_S = 120.0
LANDMARK_SIGMA = 0.15  # relative, over their number: errors that repeat do not average out
RANGE_LIMITS_M = (0.3, 100.0)


@dataclass(frozen=True)
class Mount:
    """What is known of how a camera is mounted.

    Attributes:
        axes: (3, 3) from the optical frame to one whose z is up.
        height_m, height_sigma_m: Above the floor.
        tilt_sigma_rad: How wrong `axes` may be about which way is up.
    """

    axes: np.ndarray
    height_m: float
    height_sigma_m: float
    tilt_sigma_rad: float


@dataclass(frozen=True)
class Ranging:
    """What one detection says.

    Attributes:
        distance_m: From the camera to the middle of the body, at the anchor.
        sigma: Its standard deviation, as a share of it.
        drop_m: How far the pelvis is below the anchor.
        radius_m: How far the body's surface is in front of its middle.
    """

    distance_m: float
    sigma: float
    drop_m: float
    radius_m: float


def anchor_px(person: np.void) -> np.ndarray:
    """A pixel on the trunk of a `SIGHTING`: the belly, if that is in the image."""
    x1, y1, x2, y2 = person["box"].tolist()
    shoulders, hips = (person["keypoints"][pair].sum(axis=0) / 2 for pair in (SHOULDERS, HIPS))
    if hips[2] > SEEN:
        return hips[:2] + 0.3 * (shoulders[:2] - hips[:2]) * (shoulders[2] > SEEN)
    if shoulders[2] > SEEN:
        return np.array([shoulders[0], min(shoulders[1] + 0.1 * person["stature_px"], y2)])
    return np.array([(x1 + x2) / 2, y1 + 0.4 * (y2 - y1)])


class Body:
    """One person's landmark heights and the camera's tilt, in an iterated Kalman filter."""

    def __init__(self, mount: Mount) -> None:
        self._prior = np.zeros((NEARNESS, NEARNESS))
        self._prior[:TILT, :TILT] = np.outer(SHARES, SHARES) * STATURE_SIGMA_M**2
        self._prior[:TILT, :TILT] += np.diag(PERSONAL_M**2) + mount.height_sigma_m**2
        self._prior[TILT, TILT] = mount.tilt_sigma_rad**2
        self._covariance = self._prior.copy()
        self._deviation = np.zeros(NEARNESS)  # from the average person and the stated mount
        self._width_m = WIDTH_M

    def measure(
        self,
        person: np.void,
        anchor: np.ndarray,
        camera: Camera,
        mount: Mount,
        elapsed_s: float,
        expected_m: float | None = None,
        *,
        from_depth: bool = False,
    ) -> Ranging:
        """Take in a fresh detection. An expected distance from depth teaches the person's size."""
        self._forget(elapsed_s)
        pixels, seen = _landmarks(person, camera.size)
        x1, _, x2, _ = person["box"]
        rays = camera.rays(np.vstack([pixels, anchor, (x1, anchor[1]), (x2, anchor[1])]))
        rays = rays @ mount.axes.T
        rays /= np.maximum(np.hypot(rays[:, :1], rays[:, 1:2]), 1e-3)
        slopes, anchor_slope = rays[:TILT, 2], rays[TILT, 2]

        average = np.append(SHARES * STATURE_M - mount.height_m, 0)
        prior, covariance = np.append(average + self._deviation, 0), np.zeros((9, 9))
        covariance[:NEARNESS, :NEARNESS] = self._covariance
        width_rad = math.dist(rays[-1, :2], rays[-2, :2])
        by_height = person["stature_px"] / camera.focal_px[1] / STATURE_M
        start, sigma = max(width_rad / WIDTH_M if seen.sum() < 2 else 0, by_height), FIRST_SIGMA
        if expected_m:
            start = math.hypot(1, anchor_slope) / expected_m
            sigma = DEPTH_SIGMA if from_depth else EXPECTED_SIGMA
            if seen.sum() < 2 and x1 > 0 and x2 < camera.size[0]:
                start = math.sqrt(start * width_rad / self._width_m)
        prior[NEARNESS], covariance[NEARNESS, NEARNESS] = start, (sigma * start) ** 2
        seated = _is_seated(slopes, seen)
        rows = np.flatnonzero(seen[: KNEE if seated else None])
        state, covariance = _fit(
            prior, covariance, rows, slopes[rows], camera, sink_m=0.5 if seated else BOB_M
        )
        self._deviation = state[:NEARNESS] - average
        self._covariance = covariance[:NEARNESS, :NEARNESS]

        range_m = 1 / state[NEARNESS]
        self._width_m += (seen.sum() > 1) * WIDTH_GAIN * (width_rad * range_m - self._width_m)
        anchor_m = (anchor_slope - state[TILT] * (1 + anchor_slope**2)) * range_m
        drop_m = (anchor_slope - slopes[HIP]) * range_m if seen[HIP] else anchor_m - state[HIP]
        sigma = math.sqrt(covariance[NEARNESS, NEARNESS]) * range_m
        sigma = max(sigma, LANDMARK_SIGMA / max(len(rows), 1))
        radius_m = _radius_m(person, range_m / camera.focal_px[0])
        distance_m = math.hypot(range_m, anchor_m)
        return Ranging(distance_m, sigma, float(drop_m), radius_m)

    def _forget(self, elapsed_s: float) -> None:
        """Floors slope, and a track may pass to somebody else."""
        kept = math.exp(-elapsed_s / MEMORY_S)
        self._deviation = self._deviation * kept
        self._covariance = self._prior + kept**2 * (self._covariance - self._prior)


def _landmarks(person: np.void, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """(7, 2) pixels, and which of them were really seen."""
    keypoints, (x1, y1, x2, y2) = person["keypoints"], person["box"].tolist()
    top = EDGE * float(person["stature_px"])
    bottom = size[1] - top
    found = (keypoints[:, 2] > SEEN) & (keypoints[:, 1] > top) & (keypoints[:, 1] < bottom)
    members = _MEMBERS * found
    counts = members.sum(axis=1)
    pixels = members @ keypoints[:, :2] / np.maximum(counts, 1)[:, None]
    seen = counts > 0
    seen[KNEE:SOLE] = counts[KNEE:SOLE] == 2  # one leg alone may be a stride nearer than the body
    # A detector puts knees that are out of the image just inside it.
    seen[KNEE] &= pixels[KNEE, 1] < size[1] - KNEE_EDGE * person["stature_px"]
    pixels[CROWN] = pixels[FACE, 0] if seen[FACE] else (x1 + x2) / 2, y1
    pixels[SOLE] = (x1 + x2) / 2, y2
    hand_up = (found[WRISTS] & (keypoints[WRISTS, 1] < y1 + 0.1 * person["stature_px"])).any()
    seen[CROWN] = y1 > top and not hand_up and (seen[FACE] or not found.any())
    seen[SOLE] = y2 < bottom and not found.any()  # ankles say it better, or that legs are hidden
    return pixels, seen


def _radius_m(person: np.void, m_per_px: float) -> float:
    """The nearer together the shoulders look, the more the body is seen from the side."""
    (left, _, left_seen), (right, _, right_seen) = person["keypoints"][SHOULDERS].tolist()
    span = abs(left - right) * m_per_px / SHOULDER_SPAN_M
    facing = min(span, 1) if min(left_seen, right_seen) > SEEN else 0.7
    return SIDE_RADIUS_M + facing * (FRONT_RADIUS_M - SIDE_RADIUS_M)


def _is_seated(slopes: np.ndarray, seen: np.ndarray) -> bool:
    thigh, torso = slopes[HIP] - slopes[KNEE], slopes[SHOULDER] - slopes[HIP]
    return bool(seen[SHOULDER:ANKLE].all() and thigh < UPRIGHT_THIGH * torso)


def _fit(
    prior: np.ndarray,
    covariance: np.ndarray,
    rows: np.ndarray,
    slopes: np.ndarray,
    camera: Camera,
    *,
    sink_m: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The state and its covariance after seeing the landmarks `rows` at these slopes.

    Nearness is 1 / range. `sink_m` is how far the whole body may be from its usual height.
    """
    state, distrust = prior, np.ones(len(rows))
    jacobian, diagonal = np.zeros((len(rows), len(prior))), np.arange(len(rows))
    jacobian[:, TILT] = 1 + slopes**2
    for step in range(3):
        nearness = state[NEARNESS]
        toe = 1 / (1 - min(NEAREST_TOE_M * nearness, 0.3))
        closer = np.where(rows == SOLE, toe, 1)
        jacobian[diagonal, rows], jacobian[:, NEARNESS] = nearness * closer, state[rows] * closer
        residual = slopes - jacobian[:, :NEARNESS] @ state[:NEARNESS]
        variance = (JITTER_M[rows] * nearness) ** 2 + (JITTER_PX / camera.focal_px[1]) ** 2
        if step == 2 and sink_m == BOB_M:
            distrust = np.maximum(residual**2 / variance / OUTLIER_SIGMAS**2, 1)
        noise = np.diag(variance * distrust) + (sink_m * nearness) ** 2 + SHAKE_RAD**2
        shared = jacobian @ covariance
        gain = np.linalg.solve(shared @ jacobian.T + noise, shared).T
        state = prior + gain @ (residual + jacobian @ (state - prior))
        state[NEARNESS] = min(max(state[NEARNESS], 1 / RANGE_LIMITS_M[1]), 1 / RANGE_LIMITS_M[0])
    posterior = covariance - gain @ shared
    return state, (posterior + posterior.T) / 2
