"""The benchmarks run and count rightly. How long anything takes is not tested."""

import numpy as np
import pytest

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.speed import commands, episodes
from visinertial_ros.evaluation.speed.soak import soak_table


def cells(table):
    return [row.strip("| ").split(" | ") for row in table.splitlines()[2:]]


def test_the_carrier_is_found_again_after_each_fault(detector_weights, monkeypatch):
    monkeypatch.setattr(episodes, "GROUPS", (2,))
    monkeypatch.setattr(episodes, "PERIODS", len(episodes.FAULTS))
    rows = cells(soak_table(2, np.random.default_rng(0)))
    assert [(found, wrong) for _, found, _, wrong, *_ in rows] == [("1 of 1", "0")] * 4
    sound, blind, deaf, _ = (int(row[2]) for row in rows)
    assert max(blind, deaf) < sound - len(episodes.OUTAGE) / 2


def test_a_command_that_fails_is_not_timed(tmp_path):
    with pytest.raises(InputError, match="missing.csv"):  # noqa: RUF043
        commands._cost(["odometry", "missing.csv"], tmp_path)


def test_the_bridge_takes_ten_phones(tmp_path, monkeypatch):
    pytest.importorskip("rclpy")
    from visinertial_ros.evaluation.speed.bridge import bridge_table

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert [row[0] for row in cells(bridge_table(1.0))] == ["1", "10"]
