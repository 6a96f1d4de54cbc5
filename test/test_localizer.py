"""The core on a rendered scene, with the scene's own detections."""

import localizer_scenes as scenes
import numpy as np
import pytest

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localizer
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.match import State
from visinertial_ros.recordings.messages import Calibration
from visinertial_ros.vision.detections import Detections
from visinertial_ros.vision.frame import Frame

DATE_S = 1_700_000_000.0


def localizer(**settings):
    core = Localizer(LocalizerSettings(outside_detections=True, **settings))
    core.add_phone("phone")
    return core


def play(core, frames=None, *, camera=None, phone=None, actor=0, device="", late=0, edit=None):
    """Yields true times and results. `camera` and `phone` give stamps from true times."""
    for index in frames or range(len(scenes.TIMES_S)):
        t = scenes.TIMES_S[index]
        for row in scenes.imu(index, actor).rows:
            stamped = np.array([[phone(row[0]) if phone else row[0], *row[1:]]])
            samples = ImuSamples.from_rows(edit(stamped) if edit else stamped)
            core.add_imu("phone", samples, arrival_s=DATE_S + t, device=device)
        if index >= late:
            then_s = scenes.TIMES_S[index - late]
            core.add_detections(
                camera(then_s) if camera else then_s, scenes.detections(index - late)
            )
        frame = Frame.from_bgr(camera(t) if camera else t, scenes.images()[index])
        if result := core.add_frame(frame, arrival_s=DATE_S + t):
            yield t, result


def carrier(steps):
    """Who is locked first, or None."""
    for t, result in steps:
        if (track_id := result.matches["phone"].track_id) is not None:
            actor, error = scenes.nearest_actor(result.positions_m[track_id], t)
            assert error < 0.15
            return actor
    return None


@pytest.mark.parametrize(
    "faults",
    [
        {},
        {"phone": lambda t: t + 86_400},
        {"phone": lambda t: 0.0, "camera": lambda t: DATE_S + t},
        {"phone": lambda t: 0.0, "camera": lambda t: 0.0},
        {"camera": lambda t: 77.0},
        {"phone": lambda t: t + 5000 * (t > 1)},
        {"camera": lambda t: t + 500 * (t < 1)},
        {"late": 3},
    ],
    ids=["sound", "foreign", "zero", "all zero", "stuck", "jump ahead", "jump back", "late boxes"],
)
def test_the_carrier_is_found_whatever_the_stamps(faults):
    assert carrier(play(localizer(), **faults)) == 0


def test_a_new_device_is_a_new_person():
    core = localizer()
    assert carrier(play(core, device="first")) == 0
    assert carrier(play(core, actor=1, device="second")) == 1


@pytest.mark.parametrize("forget", [Localizer.reset, lambda core: core.release("phone")])
def test_reset_and_release_end_a_lock_at_once(forget):
    core = localizer()
    steps = play(core)
    assert carrier(steps) == 0
    forget(core)
    assert next(steps)[1].matches["phone"].track_id is None


@pytest.mark.parametrize(
    ("factors", "cause"),
    [
        ([1 / 9.81] * 3 + [1] * 3, "looks like g"),
        ([1] * 3 + [57.3] * 3, "deg/s"),
        ([np.nan] * 6, "NaN"),
    ],
)
def test_wrong_units_lock_nobody_and_are_named(factors, cause):
    steps = list(play(localizer(), range(150), edit=lambda rows: rows * [1, *factors]))
    assert carrier(steps) is None
    assert cause in steps[-1][1].matches["phone"].advice


def test_camera_info_sets_the_scale_and_a_bad_one_is_named():
    def range_m(core):
        return next(play(core, range(1)))[1].positions_m[1][2]

    (focal_px, _), size = scenes.CAMERA.focal_px, np.multiply(scenes.CAMERA.size, 2)
    k = np.array([[4 * focal_px, 0, size[0] / 2], [0, 4 * focal_px, size[1] / 2], [0, 0, 1]])
    zoomed, blank = localizer(), localizer()
    zoomed.calibrate(Calibration(tuple(size), k, np.zeros(5)))
    blank.calibrate(Calibration(tuple(size), k * 0, np.zeros(5)))
    assert range_m(zoomed) == pytest.approx(2 * range_m(blank), rel=0.05)
    assert zoomed.calibrated and not blank.calibrated
    assert "no focal length" in blank.problems[0]


@pytest.mark.parametrize("fixed_camera", [True, False])
def test_a_lost_carrier_is_predicted_only_in_a_frame_that_stands_still(fixed_camera):
    core = localizer(fixed_camera=fixed_camera)
    *_, (_, last) = play(core, range(240))
    assert last.matches["phone"].state is State.LOCKED and not last.predictions
    for index in range(240, 285):
        core.add_imu("phone", scenes.imu(index))
        frame = Frame.from_bgr(scenes.TIMES_S[index], np.zeros_like(scenes.images()[0]))
        result = core.add_frame(frame, Detections.from_boxes(np.empty((0, 4))))
    assert result.matches["phone"].state is State.LOST
    assert bool(result.predictions) == fixed_camera
    for place in result.predictions.values():
        error_m = result.viewpoint.optical_m(place) - scenes.scene().truth(frame.t)[1][0]
        assert np.linalg.norm(error_m) < 3 * place.across_sigma_m < 6
