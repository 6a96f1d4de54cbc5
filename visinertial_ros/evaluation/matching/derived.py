"""Real street video, with an IMU derived from one labelled person's motion in that same video.

The motion is measured apart from the pipeline: by dense flow at full resolution, in the labelled
box. Such an IMU has no gyroscope and no depth, and follows the torso as no real phone does.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from visinertial_ros.evaluation.matching.films import Studio, identified
from visinertial_ros.evaluation.matching.trials import MEETING_S, Screening
from visinertial_ros.evaluation.tables import markdown, percentage
from visinertial_ros.evaluation.tracking import labelled_boxes
from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.recordings.video import Video
from visinertial_ros.simulation.signals import RATE_HZ

HEADER = (
    "video",
    "people",
    "% right, 5 s",
    "% locked",
    "median lock (s)",
    "locked frames",
    "wrong",
)
STATURE_M = 1.72
MIN_STATURE_PX = 100
MIN_CLEAR_SHARE = 0.5  # of a person's first seconds


def derived_table(studio: Studio, network: MatchingNetwork) -> str:
    rows = []
    for labels in sorted((studio.data / "video").glob("*.gt.txt")):
        path = labels.with_name(labels.name.replace(".gt.txt", ".mp4"))
        with Video(path) as video:
            frames = studio.track(video, path.stem)
        truth = labelled_boxes(labels, len(frames))
        identities = list(identified(frames, truth))
        right, waits_s, locked = [], [], []
        for person, imu in _derived_imus(path, truth):
            screening = Screening(network, frames, since_s=imu.t[0], until_s=imu.t[-1])
            steps = list(screening.steps(imu))
            last = [step for step in steps if step.t <= imu.t[0] + MEETING_S][-1]
            right.append(identities[last.frame].get(last.favourite or 0) == person)
            locks = [
                (s.t, identities[s.frame][s.match.track_id]) for s in steps if s.match.track_id
            ]
            locked += [who == person for _, who in locks]
            waits_s.append(min((t for t, who in locks if who == person), default=np.inf) - imu.t[0])
        found = percentage(np.isfinite(waits_s).tolist())
        median_s = f"{np.median(waits_s):.1f}"
        rows.append(
            [
                path.stem,
                len(right),
                percentage(right),
                found,
                median_s,
                len(locked),
                locked.count(False),
            ]
        )
    return markdown(HEADER, rows)


def _derived_imus(
    path: Path, truth: list[dict[int, np.ndarray]]
) -> Iterator[tuple[int, ImuSamples]]:
    """For each person who is large enough for five seconds, and in clear sight for half of them."""
    velocities = defaultdict(list)
    with Video(path) as video:
        before = None
        for frame, boxes in zip(video, truth, strict=True):
            if before is not None:
                camera_px = _background_shift(before.gray, frame.gray)
                for person, box in boxes.items():
                    if box[3] - box[1] >= MIN_STATURE_PX:
                        shift_px = _torso_shift(before.gray, frame.gray, box, boxes) - camera_px
                        mps = shift_px / (frame.t - before.t) * STATURE_M / (box[3] - box[1])
                        velocities[person].append([(frame.t + before.t) / 2, *mps])
            before = frame
    for person, rows in velocities.items():
        measured = np.array(rows)
        clear = measured[np.isfinite(measured[:, 1])]
        if len(clear) and clear[-1, 0] - clear[0, 0] >= MEETING_S:
            early = (measured[:, 0] >= clear[0, 0]) & (measured[:, 0] < clear[0, 0] + MEETING_S)
            if np.isfinite(measured[early, 1]).mean() >= MIN_CLEAR_SHARE:
                yield person, _as_imu(clear)


def _background_shift(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """From the top quarter of the image, which is above most heads."""
    tops = [image[: len(image) // 4].astype(np.float32) for image in (before, after)]
    window = cv2.createHanningWindow(tops[0].shape[::-1], cv2.CV_32F)
    return np.array(cv2.phaseCorrelate(tops[0], tops[1], window)[0])


def _torso_shift(
    before: np.ndarray, after: np.ndarray, box: np.ndarray, boxes: dict[int, np.ndarray]
) -> np.ndarray:
    """NaN if the torso is behind somebody or at the image's edge."""
    x1, y1, x2, y2 = box.astype(int)
    middle, height = (x1 + x2) // 2, y2 - y1
    hidden = any(other[0] < middle < other[2] and other[3] > box[3] for other in boxes.values())
    if hidden or x1 < 0 or y1 < 0 or x2 > before.shape[1]:
        return np.full(2, np.nan)
    crops = [np.ascontiguousarray(image[y1 : y1 + height // 2, x1:x2]) for image in (before, after)]
    flow = np.zeros((*crops[0].shape, 2), np.float32)
    flow = cv2.calcOpticalFlowFarneback(crops[0], crops[1], flow, 0.5, 4, 15, 3, 5, 1.1, 0).astype(
        "f4"
    )
    core = flow[height // 16 : height // 3, (x2 - x1) // 3 : 2 * (x2 - x1) // 3]
    return np.median(core.reshape(-1, 2), axis=0)


def _as_imu(velocities: np.ndarray) -> ImuSamples:
    t = np.arange(velocities[0, 0], velocities[-1, 0], 1 / RATE_HZ)
    right, down = (
        gaussian_filter1d(np.interp(t, velocities[:, 0], column), 0.035 * RATE_HZ, order=1)
        * RATE_HZ
        for column in velocities[:, 1:].T
    )
    return ImuSamples(
        t, np.column_stack([right, 0 * t, GRAVITY_MPS2 - down]), np.zeros((len(t), 3))
    )
