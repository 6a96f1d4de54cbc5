import threading
from dataclasses import replace

import numpy as np
import pytest
import staging

from visinertial_ros.evaluation.matching.films import identified
from visinertial_ros.recordings.ahead import with_coming
from visinertial_ros.simulation import body, procedural
from visinertial_ros.simulation.rendering import render
from visinertial_ros.simulation.scene import Scene
from visinertial_ros.simulation.signals import sampled, times
from visinertial_ros.vision.detections import Detections
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.lookout import MAX_PEOPLE
from visinertial_ros.vision.tracker import PeopleTracker

SIZE = (640, 360)


def track(scene, t, *, keypoints=True):
    tracker, frames = PeopleTracker(None, 3.0), []
    for frame_t, image in zip(t, render(scene, t, np.random.default_rng(0)), strict=True):
        found = scene.detections(frame_t)
        found = found if keypoints else Detections.from_boxes(found.boxes)
        frames.append(tracker.update(Frame.from_bgr(frame_t, image), found))
    return frames


def true_flow_pxps(scene, t, joint):
    """Of the first actor, as a camera that had not moved since the frame before would see it."""
    path_m = sampled(scene.actors[0].joints[:, [joint]], t)
    now, before = (scene.rig.optical(p, t[1:])[:, 0] for p in (path_m[1:], path_m[:-1]))
    return (scene.rig.camera.project(now) - scene.rig.camera.project(before)) / np.diff(t)[:, None]


def standing_at(actor, ahead_m, left_m):
    shift_m = np.array([ahead_m, left_m, 0]) - actor.joints[0, body.PELVIS] * [1, 1, 0]
    return replace(actor, joints=actor.joints + shift_m)


@pytest.mark.parametrize(
    ("rate_hz", "moving", "keypoints"),
    [(10, False, True), (60, False, True), (30, True, True), (30, False, False)],
)
def test_flow_follows_the_bob_through_dropped_frames(rate_hz, moving, keypoints):
    rng = np.random.default_rng(0)
    scene = staging.staged([staging.stroller(2.5, rng)], rng, moving=moving, size=SIZE)
    t = np.delete(np.arange(0, 2.4, 1 / rate_hz), [5, 13])
    people = np.concatenate([frame.people for frame in track(scene, t, keypoints=keypoints)])
    assert set(people["track_id"]) == {1}
    truth = true_flow_pxps(scene, t, body.NECK)
    assert np.corrcoef(people["torso_flow_pxps"][1:, 1], truth[:, 1])[0, 1] > 0.8


def test_somebody_standing_does_not_move_with_the_camera():
    rng = np.random.default_rng(1)
    waiting = procedural.stander(110, "hand", rng, lively=False)
    scene = staging.staged([waiting], rng, moving=True, size=SIZE)
    people = np.concatenate([frame.people for frame in track(scene, np.arange(60) / 30)])
    left = np.linalg.norm(people["torso_flow_pxps"], axis=1)
    assert np.median(left) < 0.3 * np.median(people["camera_flow_pxps"])


def test_a_passer_by_neither_lends_their_gait_nor_takes_the_id():
    rng = np.random.default_rng(2)
    waiting = standing_at(procedural.stander(160, "hand", rng, lively=False), 5, 0)
    passing = standing_at(procedural.stander(160, "hand", rng, lively=False), 3, -1.5)
    t = times(160)
    passing.joints[:] += np.column_stack([0 * t, t, 0.03 * np.sin(12 * t)])[:, None]
    scene = Scene(staging.staged([waiting], rng, size=SIZE).rig, [waiting, passing])
    frames = track(scene, np.arange(90) / 30)
    who = list(identified(frames, (dict(enumerate(scene.truth(f.t)[0].boxes)) for f in frames)))
    assert who[0] == who[-1] and len(who[0]) == 2
    people = np.concatenate([frame.people for frame in frames])
    behind = people[[who[0][track_id] == 0 for track_id in people["track_id"]]]
    assert (behind["flow_quality"][1:] == 0).any()
    assert (
        np.percentile(np.abs(behind["torso_flow_pxps"]) / behind["stature_px"][:, None], 97) < 0.08
    )


def test_a_waving_arm_is_measured():
    rng = np.random.default_rng(3)
    waving = standing_at(procedural.stander(110, "hand", rng, lively=False), 3, 0)
    lift_m = 0.15 * np.sin(2 * np.pi * 1.5 * times(110))
    waving.joints[:, body.ELBOWS[1]] = waving.joints[:, body.NECK] + [0, -0.4, -0.1]
    waving.joints[:, body.WRISTS[1]] = waving.joints[:, body.NECK] + np.outer(lift_m, body.UP)
    waving.joints[:, body.WRISTS[1], 1] -= 0.62
    scene, t = Scene(staging.staged([waving], rng, size=SIZE).rig, [waving]), np.arange(60) / 30
    people = np.concatenate([frame.people for frame in track(scene, t)])
    truth = true_flow_pxps(scene, t, body.WRISTS[1])
    assert np.corrcoef(people["limb_flow_pxps"][1:, 1], truth[:, 1])[0, 1] > 0.8


def noise(t, size=SIZE):
    return Frame.from_bgr(t, np.random.default_rng(0).integers(0, 255, (*size[::-1], 3), np.uint8))


ONE = Detections.from_boxes([[100, 50, 160, 250]])


@pytest.mark.parametrize("frame", [noise(5.0), noise(-5.0), noise(0.4, (320, 260))])
def test_after_a_gap_a_jump_or_a_new_size_no_id_is_used_again(frame):
    tracker = PeopleTracker(None, 3.0)
    assert tracker.update(noise(0.0), ONE).people["track_id"] == [1]
    assert tracker.update(frame, ONE).people["track_id"] == [2]


def test_broken_boxes_are_left_out_and_a_crowd_is_capped():
    broken = [[10, 10, 10, 90], [np.nan, 0, 50, 90], [700, 0, 800, 90], [90, 90, 20, 20]]
    many = [[x, 100, x + 5, 200] for x in range(0, 600, 6)]
    people = PeopleTracker(None, 3.0).update(noise(0), Detections.from_boxes(broken + many)).people
    assert len(people) == MAX_PEOPLE and (people["box"][:, 1] == 100).all()


def test_people_are_not_in_view_for_long_once_detections_stop():
    tracker = PeopleTracker(None, 3.0)
    tracker.update(noise(0), ONE)
    in_view = [len(tracker.update(noise(t)).in_view) for t in np.arange(0.2, 3.1, 0.2)]
    assert in_view[0] == 1 and in_view[-1] == 0


@pytest.mark.parametrize("guess", ["right", "wrong"])
def test_expecting_frames_changes_no_answer(guess):
    rng = np.random.default_rng(0)
    scene, t = staging.staged([staging.stroller(2.5, rng)], rng, size=SIZE), np.arange(40) / 30
    frames, threads = list(map(Frame.from_bgr, t, render(scene, t, rng))), []

    def detector(frame):
        threads.append(threading.current_thread())
        return scene.detections(frame.t)

    plain = [each.people.tobytes() for each in map(PeopleTracker(detector, 3.0).update, frames)]
    tracker, threads = PeopleTracker(detector, 3.0), []
    for (frame, coming), expected in zip(with_coming(frames, 8), plain, strict=True):
        tracker.lookout.expect(coming if guess == "right" else frames[-1:])
        assert tracker.update(frame).people.tobytes() == expected
    if guess == "right":
        assert len(threads) == 4 and threading.current_thread() not in threads
