"""Superpixels on drawn people, against the true motion and against training's imitation of them."""

from dataclasses import replace

import numpy as np
import pytest
import staging

from visinertial_ros.published.superpixels import SEEDS, SUPERPIXELS, Superpixels
from visinertial_ros.simulation import body
from visinertial_ros.simulation.rendering import render
from visinertial_ros.simulation.signals import sampled
from visinertial_ros.training.baselines.superpixel_clips import simulated_flows
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.tracker import PeopleTracker

T = np.arange(60) / 30
CHEST = [1, 2]


@pytest.fixture(scope="module")
def walk():
    """A scene of one person, and each frame with what the tracker saw in it."""
    rng = np.random.default_rng(0)
    scene, tracker = staging.staged([staging.stroller(3, rng)], rng), PeopleTracker(None, 3.0)
    frames = map(Frame.from_bgr, T.tolist(), render(scene, T, rng))
    seen = [(frame, tracker.update(frame, scene.detections(frame.t))) for frame in frames]
    return scene, [pair for pair in seen if len(pair[1].people)]


def measured(pairs):
    superpixels = Superpixels()
    return np.array([superpixels.update(*pair)[0] for pair in pairs])[1:]


def truth(scene, pairs):
    t = np.array([frame.t for frame, _ in pairs])
    points_m = SEEDS @ body.coco_points(sampled(scene.actors[0].joints, t))
    return t, np.diff(scene.rig.camera.project(scene.rig.optical(points_m, t)), axis=0) * 30


def test_the_chest_shows_the_bob(walk):
    flows, (_, true) = measured(walk[1]), truth(*walk)
    assert flows.shape[1] == SUPERPIXELS and np.isfinite(flows).mean() > 0.9
    seen, real = (np.nanmean(each[:, CHEST, 1], axis=1) for each in (flows, true))
    assert np.corrcoef(seen, real)[0, 1] > 0.9
    assert seen.std() == pytest.approx(real.std(), rel=0.25)


def test_training_imitates_the_errors_of_the_pixels(walk):
    (scene, pairs), (t, true) = walk, truth(*walk)
    people = np.concatenate([sightings.people for _, sightings in pairs[1:]])
    rng, joints = np.random.default_rng(0), scene.actors[0].joints
    imitated = [simulated_flows(scene.rig, joints, t, people, rng) for _ in range(20)]
    ours = np.nanmedian(np.abs(imitated - true), axis=(0, 1))
    real = np.nanmedian(np.abs(measured(pairs) - true), axis=0)
    assert 0.5 < np.median(ours / real) < 2
    assert np.corrcoef(np.log(ours).ravel(), np.log(real).ravel())[0, 1] > 0.6


def test_people_without_keypoints_have_superpixels_too(walk):
    pairs = [(frame, replace(seen, people=seen.people.copy())) for frame, seen in walk[1][:15]]
    for _, sightings in pairs:
        sightings.people["keypoints"] = 0
    flows, (_, true) = measured(pairs), truth(walk[0], pairs)
    assert np.nanmedian(np.abs(flows - true)[:, CHEST]) < 0.3 * np.abs(true[:, CHEST]).mean()


def test_somebody_behind_a_taller_person_has_none(walk):
    superpixels = Superpixels()
    for frame, sightings in walk[1][:3]:
        people = sightings.people.repeat(2)
        people["track_id"][1] += 1
        people["stature_px"][1] *= 1.2
        people["box"][1] += [-20, -20, 20, 20]
        flows = superpixels.update(frame, replace(sightings, people=people))
    assert np.isnan(flows[0]).all() and np.isfinite(flows[1]).any()
