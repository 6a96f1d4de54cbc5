"""The published method as users select it: on pixels, through the localizer and `locate`."""

from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner
from small_scene import DATE_S, json_lines, phone, pictures, scene

from visinertial_ros.cli.main import main
from visinertial_ros.errors import InputError
from visinertial_ros.localizer import Localizer
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.match import State
from visinertial_ros.recordings.detections_file import read_detections
from visinertial_ros.vision.detections import box_iou
from visinertial_ros.vision.frame import Frame
from visinertial_ros.weights import SHIPPED


@cache
def true_boxes():
    lines = json_lines(scene() / "truth.jsonl")
    return np.array([[person["box"] for person in line["people"]] for line in lines])


def who(box, frame):
    return 1 + int(box_iou(np.array([box]), true_boxes()[frame]).argmax())


def test_locate_finds_both_carriers(tmp_path):
    folder = scene()
    arguments = ["locate", folder / "video.mp4", "--method", "published", "--no-video"]
    arguments += ["--imu", folder / "phone1.csv", "--imu", folder / "phone2.csv"]
    arguments += ["--detections", folder / "detections.jsonl", "--out", tmp_path]
    arguments += ["--lock-probability", 0.9]
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    for number in (1, 2):
        lines = [x for x in json_lines(tmp_path / "result.jsonl") if x["phone"] == f"phone{number}"]
        locked = [who(x["box"], frame) for frame, x in enumerate(lines) if x["state"] == "locked"]
        assert len(locked) > 30 and set(locked) == {number}


def test_live_with_a_foreign_clock_then_released_then_silent():
    localizer = Localizer(LocalizerSettings(method="published", outside_detections=True))
    localizer.add_phone("phone")
    samples, sent_s, states = phone(), -1.0, {}
    detections = read_detections(scene() / "detections.jsonl")
    for index, (t, image) in enumerate(pictures()):
        if t < 9:
            batch = samples[(samples.t > sent_s) & (samples.t <= t)]
            localizer.add_imu("phone", batch.shifted(DATE_S))
        if index == 100:
            localizer.release("phone")
        found, sent_s = localizer.add_frame(Frame.from_bgr(t, image), next(detections)), t
        match = found.matches["phone"]
        states[index] = match.state
        assert sum(match.probabilities.values()) <= 1 + 1e-6
        if match.track_id is not None:
            assert who(found.box(match.track_id), index) == 1
            assert match.offset_s == pytest.approx(DATE_S, abs=0.05)
    assert states[99] is State.LOCKED
    assert {states[index] for index in range(100, 115)} == {State.SEARCHING}
    assert states[179] is State.NO_IMU


def test_an_empty_view_that_changes_size_and_goes_back_in_time_locks_nobody():
    localizer = Localizer(LocalizerSettings(method="published", outside_detections=True))
    localizer.add_phone("phone", offset_s=0.0)
    localizer.add_imu("phone", phone())
    for t, side_px in [(5.0, 64), (5.6, 64), (6.2, 96), (2.0, 96), (2.6, 96)]:
        frame = Frame.from_bgr(t, np.zeros((side_px, side_px, 3), np.uint8))
        match = localizer.add_frame(frame).matches["phone"]
        assert (match.state, match.probabilities) == (State.SEARCHING, {})


def test_the_other_methods_weights_are_refused():
    model = str(SHIPPED / "matcher.safetensors")
    with pytest.raises(InputError, match="needs 'published' weights"):
        Localizer(LocalizerSettings(method="published", model=model, outside_detections=True))
