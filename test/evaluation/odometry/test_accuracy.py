"""Fails when the shipped models get worse on the public recordings."""

import pytest
from click.testing import CliRunner

from visinertial_ros.cli.main import main


def table(name, data):
    result = CliRunner().invoke(main, ["evaluate", name, "--data", str(data)])
    assert result.exit_code == 0, result.output
    rows = [line.strip("| ").split(" | ") for line in result.stdout.splitlines()]
    return {row[0]: row[1:] for row in rows}


def test_walking(shared_data):
    pytest.importorskip("evo")
    rows = table("odometry", shared_data)
    for name, limit in {
        "Known person, pocket: RMSE per 10 s, m": 0.2,
        "New people: error per walk, %": 6.5,
        "Calibrated, any placement: error per walk, %": 3.7,
        "Standing and sitting: m a minute": 0.1,
        "Track, ridi: ATE, m": 1.5,
    }.items():
        _, ours, step_counting = map(float, rows[name])
        assert ours < limit, name
        assert ours <= step_counting, name
    assert float(rows["The same by PeDistNet: RMSE per 10 s, m"][1]) < 0.33
    assert float(rows["Truth in the 95% region: position, %"][1]) > 85


def test_displacement(shared_data):
    rows = table("displacement", shared_data)
    classic = [float(row[0]) for name, row in rows.items() if name.startswith(("time", "freq"))]
    assert float(rows["zupt"][0]) < min(classic) / 2
    assert float(rows["zupt"][1]) < float(rows["no motion"][1]) / 2
