"""Hours of stream time through the core, as fast as it takes them."""

import time
from collections.abc import Iterator
from itertools import count

import numpy as np
import psutil
from tqdm import tqdm

from visinertial_ros.evaluation.against_truth import SAME_PERSON_IOU
from visinertial_ros.evaluation.speed.episodes import CUT_S, FILM_S, RECOVERY_S, Episode, periods
from visinertial_ros.evaluation.tables import markdown
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localizer
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.simulation.signals import Rng
from visinertial_ros.vision.detections import box_iou
from visinertial_ros.vision.frame import Frame

HEADER = ["Minutes", "Found again", "Locked frames", "Wrong", "Median, ms", "99th percentile, ms"]
HEADER += ["Memory, MB"]
DATE_S = 1.7e9


def soak_table(minutes: float, rng: Rng) -> str:
    localizer = Localizer(LocalizerSettings(fixed_camera=True))  # so that odometry runs too
    localizer.add_phone("phone")
    starts_s = count(DATE_S, FILM_S + CUT_S)
    rows: list[list[object]] = []
    for episodes in periods(minutes, rng):
        runs = [
            np.array(list(_play(localizer, episode, next(starts_s))))
            for episode in tqdm(episodes, "episodes", leave=False, disable=None)
        ]
        found = sum(run[run[:, 0] > RECOVERY_S, 2].any() for run in runs)
        _, locked, right, cost_ms = np.vstack(runs).T
        rows.append(
            [
                f"{(len(rows) + 1) * len(runs) * (FILM_S + CUT_S) / 60:g}",
                f"{found} of {len(runs)}",
                int(locked.sum()),
                int(locked.sum() - right.sum()),
                *np.percentile(cost_ms, [50, 99]),
                psutil.Process().memory_info().rss // 10**6,
            ]
        )
    return markdown(HEADER, rows)


def _play(
    localizer: Localizer, episode: Episode, start_s: float
) -> Iterator[tuple[float, bool, bool, float]]:
    """For each frame: its time, whether it was locked and rightly so, and what it cost in ms."""
    film, origin_s = episode.film, start_s - episode.behind_s
    for index, t in enumerate(film.times_s.tolist()):
        frame = Frame.from_bgr(origin_s + t, film.image(index))
        samples = ImuSamples.from_rows(film.imu_rows(index)).shifted(origin_s)
        began_s = time.perf_counter()
        if index not in episode.deaf:
            localizer.add_imu("phone", samples, arrival_s=start_s + t)
        if index in episode.blind or not (
            seen := localizer.add_frame(frame, arrival_s=start_s + t)
        ):
            continue
        cost_ms, right = 1000 * (time.perf_counter() - began_s), False
        if (track_id := seen.matches["phone"].track_id) is not None:
            overlap = box_iou(seen.box(track_id)[None], film.scene.truth(t)[0].boxes[:1])
            right = overlap.item() > SAME_PERSON_IOU
        yield t, track_id is not None, right, cost_ms
