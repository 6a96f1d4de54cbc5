"""Errors of the position that odometry predicts after the camera has lost a person."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from visinertial_ros.evaluation.positioning import sensors
from visinertial_ros.evaluation.positioning.in_view import PINHOLE
from visinertial_ros.evaluation.tables import markdown, percentage
from visinertial_ros.positioning.place import Place
from visinertial_ros.positioning.places import Places
from visinertial_ros.positioning.prediction import Predictor
from visinertial_ros.simulation import body
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.real_walks import load_walks, walk_actors
from visinertial_ros.simulation.scene import Rig, Scene
from visinertial_ros.simulation.signals import RATE_HZ, Rng, blur

LOCK_S = 4.0  # the phone is heard for this long before the lock
LOCKED_S = (3.0, 10.0, 30.0)
AWAY_S = 10.0
TARGET_M = 1.5
CHI2_95_2D = 5.99
FOLLOWING_M, FOLLOWING_LAG_S = (3.0, 6.0), 1.5
OFFSET_ERROR_S = 0.03


class Trial(NamedTuple):
    placement: str
    error_m: float  # infinite if nothing was predicted
    covered: bool
    moved_m: float  # the error of staying where they were last seen


def prediction_table(data: Path, split: str, rng: Rng, *, trials: int) -> str:
    walks = [walk for walk in load_walks(data, split) if walk.has_truth]
    results = {}
    for locked_s in LOCKED_S:
        count = round((LOCK_S + locked_s + AWAY_S) * RATE_HZ) + 2
        actors = islice(walk_actors(walks, count, rng, apart_s=0), trials)
        results[f"Locked for {locked_s:g} s"] = [
            _trial(actor, LOCK_S + locked_s, rng)
            for actor in tqdm(actors, total=trials, disable=None)
        ]
    pooled = [trial for group in results.values() for trial in group]
    for placement in sorted({trial.placement for trial in pooled}):
        results[f"Phone: {placement}"] = [each for each in pooled if each.placement == placement]
    header = ["", "Trials", f"Within {TARGET_M:g} m, %", "Median, m", "90th percentile, m"]
    header += ["In 95% bound", "Median of the last seen place, m"]
    return markdown(header, (_row(name, group) for name, group in results.items()))


def _row(name: str, trials: list[Trial]) -> list[object]:
    errors_m = np.array([trial.error_m for trial in trials])
    return [
        name,
        len(trials),
        percentage((errors_m <= TARGET_M).tolist()),
        *(f"{error_m:.2f}" for error_m in np.percentile(errors_m, [50, 90], method="higher")),
        f"{np.mean([trial.covered for trial in trials]):.0%}",
        f"{np.median([trial.moved_m for trial in trials]):.1f}",
    ]


def _trial(actor: Actor, lost_s: float, rng: Rng) -> Trial:
    predictor, offset_s = Predictor(2 * AWAY_S), rng.normal(0, OFFSET_ERROR_S)
    predictor.add(actor.imu[actor.imu.t <= lost_s + AWAY_S])
    for t, place in _seen(sensors.resized(actor, rng), lost_s, rng):
        if t >= LOCK_S:
            predictor.saw(t, offset_s, place)
    last_m, true_m = actor.joints[
        round(lost_s * RATE_HZ) :: round(AWAY_S * RATE_HZ), body.PELVIS, :2
    ]
    moved_m = float(np.linalg.norm(true_m - last_m))
    if (predicted := predictor.predict(lost_s + AWAY_S)) is None:
        return Trial(actor.placement, np.inf, False, moved_m)
    error_m = float(np.linalg.norm(predicted.position_m[:2] - true_m))
    covered = error_m**2 < CHI2_95_2D * predicted.across_sigma_m**2
    return Trial(actor.placement, error_m, covered, moved_m)


def _seen(actor: Actor, until_s: float, rng: Rng) -> Iterator[tuple[float, Place]]:
    """By a robot that keeps its distance, so that the person is in view wherever they walk."""
    joints = actor.joints[: round(until_s * RATE_HZ)]
    rig = Rig.draw(len(joints), PINHOLE, rng, moving=False)
    path_m = blur(joints[:, body.PELVIS], FOLLOWING_LAG_S) * [1, 1, 0]
    position_m = rig.position_m + path_m - [rng.uniform(*FOLLOWING_M), 0, 0]
    rig = Rig(rig.camera, position_m, rig.axes, moving=True)
    frames = sensors.simulated_sightings(Scene(rig, [replace(actor, joints=joints)]), rng)
    places, views = Places(), sensors.viewpoints(rig, [frame.t for frame in frames], rng, tf=True)
    for sightings, viewpoint in zip(frames, views, strict=True):
        for place in places.update(sightings, rig.camera, viewpoint).values():
            yield sightings.t, place
