"""What the matcher is told about a tracked person. Lengths are in that person's statures."""

import numpy as np

from visinertial_ros.ticks import GAIT_MEMORY_S, TICK_RATE_HZ, fading_mean, phasor, rhythm
from visinertial_ros.vision.detections import ELBOWS, HIPS, NOSE, SEEN, SHOULDERS, WRISTS

# Columns of a tick of measurements.
QUALITY, TORSO, ZOOM, LIMB, CAMERA, BOX, POSE = 0, slice(1, 3), 3, slice(4, 6), 6, slice(7, 12), 12
COLUMNS = 31

FLOW_FEATURES, POSE_FEATURES, BOX_FEATURES = 26, COLUMNS - POSE, 5
FEATURES = FLOW_FEATURES + POSE_FEATURES + BOX_FEATURES

# Legs are left out: they add nothing to the torso's rhythm, and a robot often cannot see them.
UPPER_BODY = [NOSE, *SHOULDERS, *ELBOWS, *WRISTS, *HIPS]
FOCAL_WIDTHS = 0.75  # a usual lens; the matcher is trained on many
STILL_STATURES_PER_S = 0.12


def tick_measurements(
    people: np.ndarray, t: np.ndarray, size: tuple[int, int], ticks: range
) -> np.ndarray:
    """(len(ticks), N, COLUMNS) means over each tick, weighted by the flow's quality.

    Args:
        people: (F, N) `SIGHTING` records; zeros where somebody was not tracked.
        t: (F + 1,) the time of the frame before the first, then of each frame.
    """
    edges = np.arange(ticks.start, ticks.stop + 1.0)[:, None] / TICK_RATE_HZ
    shares = (np.minimum(edges[1:], t[1:]) - np.maximum(edges[:-1], t[:-1])).clip(0) * TICK_RATE_HZ
    weighted = _per_frame(people, size) * people["flow_quality"][..., None]
    sums = np.tensordot(shares.astype("f4"), weighted, 1)
    sums[..., 1:] /= np.maximum(sums[..., :1], 1e-6)
    return sums


def _per_frame(people: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    stature = np.maximum(people["stature_px"], 1)[..., None]
    box, keypoints = people["box"], people["keypoints"][..., UPPER_BODY, :]
    chest = np.stack([box[..., ::2].mean(axis=-1), box[..., 1] + 0.3 * stature[..., 0]], axis=-1)
    seen = keypoints[..., 2:] > SEEN
    origin = np.where(seen[..., 1, :] & seen[..., 2, :], keypoints[..., 1:3, :2].mean(-2), chest)
    limbs = (keypoints[..., :2] - origin[..., None, :]) * seen
    lengths = [
        people["torso_flow_pxps"],
        people["zoom_per_s"][..., None] * stature,
        people["limb_flow_pxps"],
        people["camera_flow_pxps"][..., None],
        chest - np.divide(size, 2),
        np.full_like(stature, FOCAL_WIDTHS * max(size)),  # over the stature, this is the range
        box[..., 2:] - box[..., :2],
        limbs.reshape(*people.shape, -1),
    ]
    columns = [
        np.ones_like(stature),
        np.concatenate(lengths, axis=-1) / stature,
        seen.mean(axis=-2),
    ]
    return np.concatenate(columns, axis=-1, dtype="f4")


def person_features(ticks: np.ndarray) -> np.ndarray:
    """(T, N, FEATURES): flow, pose, then box. Each tick depends on earlier ones only."""
    quality = ticks[..., QUALITY]
    across, down, depth, width, height = np.moveaxis(ticks[..., BOX], -1, 0)
    zoom = ticks[..., ZOOM].clip(-1, 1)

    def recent(signal: np.ndarray, memory_s: float) -> np.ndarray:
        weight = fading_mean(quality, memory_s)
        return fading_mean(signal * quality, memory_s) / np.maximum(weight, 1e-6)

    # The velocity over the floor, as right + i * away; walking away also slides the image inwards.
    approach = recent(zoom, 0.12)
    rightward, upward = ticks[..., TORSO.start], -ticks[..., TORSO.start + 1]
    velocity = rightward - across * approach - 1j * depth * approach
    course = recent(velocity, 0.3)
    turning = course * np.conj(recent(course, 0.5))
    sway, bob = (signal - recent(signal, GAIT_MEMORY_S) for signal in (rightward, upward))
    bob_shape, bob_size = rhythm((bob - recent(bob, 0.7)) * (quality > 0), 0.009)
    limb = ticks[..., LIMB].clip(-3, 3)
    flow = [
        rightward * 2,
        upward * 6,
        zoom * 3,
        sway * 12,
        bob * 14,
        course.real * 2,
        course.imag * 2,
        np.abs(course) * 2,
        3 * turning.imag / (np.abs(turning) + 0.03),
        limb[..., 0] * 3,
        limb[..., 1] * 3,
        np.linalg.norm(limb, axis=-1) * 3,
        np.abs(limb[..., 0]) * 3,
        (limb[..., 1] - recent(limb[..., 1], GAIT_MEMORY_S)) * 4,
        ticks[..., CAMERA] * 5,
        np.abs(sway) * 12,
        sway * np.tanh(course.real * 4) * 12,  # surge: speeding up along the way
    ]
    box = [across, down, depth / 3, width * 3, height + (depth - recent(depth, 0.7)) * 2]
    flags = [quality, np.ones_like(quality), fading_mean(quality, 0.7)]
    phasors = [0.7 * np.arcsinh(sway * 12), np.zeros_like(sway), *phasor(bob_shape)]
    features = [
        np.stack([*np.arcsinh(flow), bob_shape, bob_size, *flags, *phasors], axis=-1),
        ticks[..., POSE:] * np.r_[np.full(POSE_FEATURES - 1, 5), 1],
        np.arcsinh(np.stack(box, axis=-1)),
    ]
    return np.concatenate(features, axis=-1, dtype="f4") * (quality > 0)[..., None]


def is_still(ticks: np.ndarray) -> np.ndarray:
    """(T, N): the person's torso is not going anywhere."""
    return np.linalg.norm(fading_mean(ticks[..., TORSO], 0.3), axis=-1) < STILL_STATURES_PER_S
