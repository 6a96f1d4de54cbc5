import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from small_scene import json_lines, phone, pictures, saved, scene
from walkers import moved_by

import visinertial_ros as vi
from visinertial_ros.cli.main import main


def test_importing_the_package_and_its_command_loads_nothing_heavy():
    code = "import sys, visinertial_ros.cli.main; print({'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_name_exists_and_is_documented():
    page = (Path(__file__).parents[1] / "docs" / "python-api.md").read_text("utf-8")
    for name in vi.__all__:
        assert getattr(vi, name).__name__ == name
        assert re.search(rf"\bvi\.{name}\b", page), name
    assert not hasattr(vi, "nothing")


def test_a_walk_in_a_bag_measures_as_on_the_command_line(tmp_path):
    bag = str(scene() / "bag")
    updates = vi.measure_walk(bag, topic="phone/imu")
    options = ["--topic", "phone/imu", "--no-plot", "--out", str(tmp_path)]
    output = CliRunner().invoke(main, ["odometry", bag, *options]).output
    assert updates[-1].distance_m > 3 and f"{updates[-1].distance_m:.2f}" in output


def test_displacement(tmp_path):
    rows = vi.measure_displacement(saved(tmp_path / "lift.csv", moved_by([0, 0, 0.3])))
    assert rows[-1, 1:] == pytest.approx([0, 0, 0.3], abs=0.03)
    with pytest.raises(vi.InputError, match="method"):
        vi.measure_displacement(tmp_path / "lift.csv", method="guess")


def test_streaming_as_documented():
    localizer, imu = vi.Localizer(vi.LocalizerSettings(outside_detections=True)), phone()
    localizer.add_phone("visitor")
    truth, last_s = json_lines(scene() / "truth.jsonl"), -1
    for (t, image), frame in zip(pictures(), truth, strict=True):
        localizer.add_imu("visitor", imu[(imu.t > last_s) & (imu.t <= t)])
        boxes = np.array([p["box"] for p in frame["people"] if p["in_sight"] > 0.5])
        result = localizer.add_frame(vi.Frame.from_bgr(t, image), vi.Detections.from_boxes(boxes))
        last_s = t
    match = result.matches["visitor"]
    assert match.state is vi.State.LOCKED
    assert result.box(match.track_id) == pytest.approx(truth[-1]["people"][0]["box"], abs=15)
