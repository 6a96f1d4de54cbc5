from itertools import islice

import numpy as np
import pytest
import staging

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.inertial.checks import problem_with
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.recordings.datasets import recordings
from visinertial_ros.simulation import body
from visinertial_ros.simulation.motion_capture import captured_actor
from visinertial_ros.simulation.real_walks import load_walks, walk_actors
from visinertial_ros.simulation.settings import PLACEMENTS
from visinertial_ros.simulation.signals import RATE_HZ, band, derivative, integral, sampled, times


def agreement(actor, joint):
    """Of the phone's vertical velocity with a joint's, and of the turn it felt with the body's."""
    rate_hz = 1 / actor.imu.t[1]
    imu = ImuSamples.from_rows(sampled(actor.imu.rows, times(len(actor.joints)), rate_hz))
    attitude = AttitudeFilter(RATE_HZ).update(imu.acc, imu.gyro)
    felt = band(integral(attitude.apply(imu.acc)[:, 2] - 9.81), 1, 4)
    seen = band(derivative(actor.joints[:, joint, 2]), 1, 4)
    left = body.leftward(actor.joints)
    headings = (
        np.unwrap(np.arctan2(left[:, 1], left[:, 0])),
        integral(attitude.apply(imu.gyro)[:, 2]),
    )
    return np.corrcoef(felt[50:-50], seen[50:-50])[0, 1], np.corrcoef(*headings)[0, 1]


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_a_virtual_phone_feels_what_its_body_does(placement):
    actor = staging.stroller(10, np.random.default_rng(0), placement)
    joint = body.WRISTS[1] if placement == "swinging" else body.PELVIS
    assert problem_with(actor.imu) is None
    for variant in (actor, actor.hurried(1.2, 400)):
        assert min(agreement(variant, joint)) > 0.7
    assert agreement(actor.mirrored(), body.PELVIS) == pytest.approx(agreement(actor, body.PELVIS))


def test_a_real_phone_drives_a_torso_that_is_like_it_but_no_copy(shared_data):
    walks = [walk for walk in load_walks(shared_data, "held-out") if walk.has_truth]
    actors = islice(walk_actors(walks, 500, np.random.default_rng(0), apart_s=12), 12)
    assert 0.7 < np.median([agreement(actor, body.NECK)[0] for actor in actors]) < 0.99


def test_the_splits_share_nobody(shared_data):
    people = [
        {walk.recording.row["person"] for walk in load_walks(shared_data, split)} - {""}
        for split in ("train", "held-out", "test")
    ]
    assert all(people) and sum(map(len, people)) == len(set.union(*people))


def test_motion_capture_gets_a_phone(shared_data):
    clip = next(
        c for c in recordings(shared_data / "motion", "train") if "walkFigure8" in c.row.values()
    )
    actor = captured_actor(clip, 400, "chest", np.random.default_rng(0))
    assert min(agreement(actor, body.NECK)) > 0.9
