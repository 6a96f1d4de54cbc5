from dataclasses import replace

import localizer_scenes as scenes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.evaluation.positioning.in_view import position_table
from visinertial_ros.evaluation.positioning.sensors import DepthScan
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.positioning.depth import DepthImage, DepthImages
from visinertial_ros.positioning.places import Places
from visinertial_ros.positioning.transforms import Transform
from visinertial_ros.positioning.viewpoint import Viewpoints
from visinertial_ros.simulation.scene import Scene
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.detections import HIPS

PINHOLE = Camera.from_field_of_view((1280, 720), 70.0)
BARREL = replace(PINHOLE, distortion=(-0.3, 0.1, 0, 0, 0, 0, 0, 0))


def follow(scene, seconds=1.0, *, tf=False, depth=None, edit=None, **settings):
    """The first actor's place, its viewpoint and the time, for each frame."""
    places, viewpoints, frames = Places(), Viewpoints(LocalizerSettings(**settings)), []
    for t in np.arange(0, seconds, 0.1):
        if tf:
            viewpoints.transforms.add(scenes.camera_in_odom(scene.rig, t, t))
        sightings, viewpoint = (
            scenes.faultless_sightings(scene, t),
            viewpoints.at("camera", t, None),
        )
        if edit:
            edit(sightings.people)
        image = depth and DepthImage(t, depth(t))
        frames.append(
            (places.update(sightings, scene.rig.camera, viewpoint, image)[0], viewpoint, t)
        )
    return frames


def error_m(scene, **options):
    place, viewpoint, t = follow(scene, **options)[-1]
    return np.linalg.norm(viewpoint.optical_m(place) - scene.truth(t)[1][0])


def standing(x_m, y_m=0.0, scale=1.0, camera=PINHOLE, **rig):
    return Scene(scenes.rig(camera, **rig), [scenes.stander(x_m, y_m, scale)])


@given(st.floats(1.2, 8), st.floats(-0.4, 0.4), st.sampled_from([PINHOLE, BARREL]))
def test_an_average_adult_is_placed_within_a_tenth_of_the_range(x_m, slope, camera):
    assert error_m(standing(x_m, slope * x_m, camera=camera)) < 0.1 * x_m


@pytest.mark.parametrize("x_m", [1.5, 3.0, 6.0])
def test_legs_out_of_frame_do_not_shorten_the_body(x_m):
    hips_at_the_bottom = replace(PINHOLE, centre_px=(640, 700 - 0.35 * PINHOLE.focal_px[0] / x_m))
    scene = standing(x_m, camera=hips_at_the_bottom)
    assert not scene.truth(0.0)[0].keypoints[0, 13:, 2].any()
    assert error_m(scene) < 0.1 * x_m


def test_the_floor_tells_a_child_from_a_distant_adult():
    child = standing(3.0, scale=0.8)
    assert error_m(child) > 0.6
    assert error_m(child, seconds=3, camera_height_m=scenes.HEIGHT_M) < 0.35


def test_a_camera_that_looks_down_is_allowed_for():
    assert error_m(standing(2.5, pitch_rad=0.35), camera_pitch_deg=20.0) < 0.15


def test_somebody_seated_is_not_taken_to_be_far():
    def sit(people):
        hips_px = people["keypoints"][0, HIPS[0], 1]
        people["keypoints"][0, 13:, 1] -= people["keypoints"][0, 13, 1] - hips_px

    assert error_m(standing(4.0), edit=sit) < 0.4


@pytest.mark.parametrize("x_m", [1.5, 4.0, 8.0])
def test_depth_is_right_whatever_the_stature(x_m):
    scene, rng = standing(x_m, scale=0.8), np.random.default_rng(0)
    assert error_m(scene, depth=lambda t: DepthScan(scene, t, rng)) < 0.05 + 0.004 * x_m


@pytest.mark.parametrize("metres", [1.0, 15.0, np.nan])
def test_depth_of_something_else_is_not_believed(metres):
    place, _, _ = follow(standing(4.0), depth=lambda _: np.full((90, 160), metres))[-1]
    assert place.source == "body"


@pytest.mark.parametrize(
    ("t", "shape", "frame", "cause"),
    [(0, (48, 64), "", "64x48"), (0, (36, 64), "ir", "'ir'"), (9, (36, 64), "", "stamp")],
)
def test_depth_of_another_picture_is_named(t, shape, frame, cause):
    images = DepthImages()
    images.add(DepthImage(t, np.ones(shape), frame))
    assert images.matching(0.0, (1280, 720), "camera") is None
    assert cause in images.problem


def test_somebody_standing_stays_put_while_the_robot_drives():
    frames = follow(standing(7.0, 1.0, speed_mps=1.0), 4.0, tf=True, floor_frame="odom")[10:]
    assert frames[0][1].frame_id == "odom"
    assert max(np.linalg.norm(place.position_m[:2] - [7, 1]) for place, _, _ in frames) < 0.25
    assert max(np.linalg.norm(place.velocity_mps) for place, _, _ in frames) < 0.2


def test_a_walker_has_their_velocity_and_heading():
    actor = scenes.stander(4.0, -1.5)
    steps_m = np.arange(len(actor.joints))[:, None, None] * np.array([0, 1 / 50, 0])
    scene = Scene(scenes.rig(PINHOLE), [replace(actor, joints=actor.joints + steps_m)])
    place, viewpoint, _ = follow(scene, 2.0)[-1]
    pose = viewpoint.pose(place)
    np.testing.assert_allclose(pose.velocity_mps, [-1, 0, 0], atol=0.15)
    np.testing.assert_allclose(pose.axes[:, [0, 2]].T, [[-1, 0, 0], [0, -1, 0]], atol=0.15)
    assert pose.covariance_m2[2, 2] > 4 * pose.covariance_m2[1, 1] > 0


def test_images_stamped_with_the_cameras_body_frame_look_along_its_x():
    viewpoints = Viewpoints(LocalizerSettings())
    viewpoints.transforms.add(Transform("odom", "camera_link", None, (0, 0, 1), (0, 0, 0, 1)))
    np.testing.assert_allclose(viewpoints.at("camera_link", 0.0, None).mount.axes[:, 2], [1, 0, 0])


def test_a_camera_with_its_own_clock_is_looked_up_by_arrival_or_named():
    viewpoints = Viewpoints(LocalizerSettings())
    viewpoints.transforms.add(scenes.camera_in_odom(scenes.rig(), 0.0, 1000.0))
    assert viewpoints.at("camera", 5.0, 1000.1).frame_id == "odom"
    assert viewpoints.at("camera", 5.0, 1009.0).frame_id == "camera"
    assert "no recent transform" in viewpoints.problem


def test_real_walks_stay_near_their_targets_with_noisy_detections(shared_data):
    rng = np.random.default_rng(0)
    table = position_table(shared_data, "held-out", rng, clips=12, detector=None, rendered_clips=0)
    in_target = [int(row.split("|")[-3].strip(" %")) for row in table.splitlines()[2:]]
    assert len(in_target) == 7 and np.median(in_target) > 60
