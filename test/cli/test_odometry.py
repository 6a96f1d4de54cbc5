"""`odometry`, `calibrate` and `displacement`, as users run them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import walkers
from click.testing import CliRunner

from visinertial_ros.cli.main import main
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.recordings.imu_file import write_imu

WALK = walkers.walking(25)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, samples, *options):
        write_imu(Path("phone.csv"), samples)
        return CliRunner().invoke(main, [command, "phone.csv", *options])

    return run


def result_of(run, command, samples, *options):
    result = run(command, samples, "--json", "--no-plot", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_odometry_writes_a_trajectory_and_a_plot_without_importing_torch(tmp_path):
    write_imu(tmp_path / "walk.csv", WALK)
    command = [sys.executable, "-X", "importtime", Path(sys.executable).parent / "visinertial"]
    done = subprocess.run(
        [*command, "odometry", "walk.csv", "--json"], cwd=tmp_path, capture_output=True, check=True
    )
    result = json.loads(done.stdout)
    poses = np.loadtxt(tmp_path / "out/odometry/walk.tum")
    assert result["distance_m"] > 20
    assert poses[-1, 1:3] == pytest.approx(result["position_m"], abs=1e-3)
    assert np.linalg.norm(poses[:, 4:], axis=1) == pytest.approx(1, abs=1e-5)
    assert (tmp_path / "out/odometry/walk.png").read_bytes().startswith(b"\x89PNG")
    assert b" torch\n" not in done.stderr


def test_a_calibration_is_saved_and_applied(run):
    assert run("calibrate", WALK, "--distance", "33", "--out", "me.json").exit_code == 0
    result = result_of(run, "odometry", WALK, "--calibration", "me.json")
    assert result["distance_m"] == pytest.approx(33, abs=0.01)


def test_a_broken_walk_is_reported_and_cannot_calibrate(run):
    broken = walkers.joined(WALK[:400], WALK[600:])
    assert "gaps: 1" in run("odometry", broken, "--no-plot").stderr
    assert "misses part" in run("calibrate", broken, "--distance", "30", "--out", "me.json").stderr
    assert not Path("me.json").exists()


def test_a_file_saved_newest_first_gives_the_same_walk(run):
    assert result_of(run, "odometry", WALK[::-1]) == result_of(run, "odometry", WALK)


def test_without_a_gyroscope_no_track_is_written(run):
    result = result_of(run, "odometry", ImuSamples(WALK.t, WALK.acc, 0 * WALK.gyro))
    assert result["distance_m"] > 15
    assert (result["position_m"], result["files"]) == (None, [])


@pytest.mark.parametrize(
    ("samples", "text"),
    [
        (WALK[::10], "5 Hz"),
        (WALK[:20], "no unbroken second"),
        (ImuSamples(WALK.t, WALK.acc - walkers.UP, WALK.gyro), "no gravity"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_earlier_result(run, samples, text):
    trajectory = Path(result_of(run, "odometry", WALK)["files"][0])
    earlier = trajectory.read_bytes()
    result = run("odometry", samples, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert text in result.stderr
    assert trajectory.read_bytes() == earlier


def test_pedistnet_can_be_chosen_and_needs_ten_seconds(run):
    assert 5 < result_of(run, "odometry", WALK, "--model", "pedistnet")["distance_m"] < 50
    assert "10 s or more" in run("odometry", WALK[:300], "--model", "pedistnet").stderr


def test_displacement_writes_a_table_and_a_plot(run):
    result = run("displacement", walkers.moved_by([0.4, 0, -0.2]), "--json")
    table, plot = map(Path, json.loads(result.stdout)["files"])
    assert table.read_text().startswith("t,x,y,z\n")
    assert np.loadtxt(table, delimiter=",", skiprows=1)[-1, 1:] == pytest.approx(
        [0.4, 0, -0.2], abs=0.02
    )
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_no_net_displacement_is_claimed_where_it_cannot_be_known(run):
    move = walkers.moved_by([0.4, 0, 0])
    assert result_of(run, "displacement", move)["displacement_m"] == pytest.approx(
        [0.4, 0, 0], abs=0.02
    )
    assert result_of(run, "displacement", move, "--method", "time")["displacement_m"] is None
    assert result_of(run, "displacement", WALK)["displacement_m"] is None
