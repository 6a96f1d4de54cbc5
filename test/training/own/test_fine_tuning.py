import re
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from small_scene import json_lines, phone, saved, scene

from visinertial_ros.cli.main import main
from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.against_truth import LOCKED_TIME, WRONG_TIME
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.recordings.mot_file import mot_line
from visinertial_ros.training.matcher import scores
from visinertial_ros.training.own import fine_tuning
from visinertial_ros.training.own.clips import clips_of
from visinertial_ros.training.own.study import study

SETTINGS = LocalizerSettings()


def unlabelled(folder, samples, people=1):
    """The small scene, with only the first `people` detected."""
    folder.mkdir()
    shutil.copy(scene() / "video.mp4", folder)
    saved(folder / "log.csv", samples)
    rows = [
        mot_line(frame["frame"], -1, person["box"])
        for frame in json_lines(scene() / "truth.jsonl")
        for person in frame["people"][:people]
    ]
    (folder / "det.txt").write_text("".join(rows))
    return folder


def test_somebody_who_walks_alone_needs_no_labels_and_no_clock(tmp_path):
    walk = phone()
    (take,) = study(SETTINGS, "det.txt", unlabelled(tmp_path / "a", walk.shifted(7.32))).takes
    assert take.seconds > 11
    assert take.imu.t[0] == pytest.approx(walk.t[0], abs=0.035)


def test_without_labels_neither_a_passer_by_nor_a_crowd_is_trained_on(tmp_path):
    assert not study(SETTINGS, "det.txt", unlabelled(tmp_path / "a", phone(2))).takes
    with pytest.raises(InputError, match="several people"):
        study(SETTINGS, "det.txt", unlabelled(tmp_path / "b", phone(), people=2))


@pytest.fixture(scope="module")
def own_clips():
    return clips_of(study(SETTINGS, "detections.jsonl", scene()).takes, np.random.default_rng(0))


def test_clips_pair_each_carrier_with_their_own_phone_tick_for_tick(own_clips):
    assert len(np.unique(own_clips.person, axis=0)) == len(own_clips.person) >= 32
    assert scores(MatchingNetwork.load(), own_clips)["beats a look-alike after 5 s"] > 0.9


def test_a_timid_model_gains_and_a_bad_folder_is_left_out(tmp_path, monkeypatch, caplog):
    """The whole command at its smallest. `evaluate fine-tuning` measures it on unseen people."""
    monkeypatch.setattr(fine_tuning, "CHECK_GROUPS", 2)
    monkeypatch.setattr(fine_tuning, "LEARNING_RATE", 0.01)
    monkeypatch.setattr(fine_tuning, "STRANGERS_SLACK", 100)  # a timid model's standard is too low
    network = MatchingNetwork.load()
    for _ in range(8):
        fine_tuning.lower_confidence(network)
    (tmp_path / "timid").write_bytes(network.to_bytes())
    for name in "ab":
        unlabelled(tmp_path / name, phone())
    (tmp_path / "empty").mkdir()
    options = (
        f"--detections det.txt --epochs 8 --jobs 1 --out {tmp_path}/out --model {tmp_path}/timid"
    )
    result = CliRunner().invoke(main, ["train", "fine-tune", str(tmp_path), *options.split()])

    assert result.exit_code == 0, result.output
    before, after = re.search(rf"{LOCKED_TIME} \| (\S+) \| (\S+)", result.output).groups()
    assert float(after) > float(before) and "empty is left out" in caplog.text
    assert MatchingNetwork.load(tmp_path / "out" / "matcher.safetensors")


def test_tempering_stops_once_look_alikes_get_no_further_than_before(own_clips):
    def measure(network):
        return {SIMULATED: scores(network, own_clips)[fine_tuning.STRANGERS]}

    network = MatchingNetwork.load()
    allowed = 0.6 * measure(network)[SIMULATED]
    tempered = fine_tuning._temper(network, {SIMULATED: allowed}, measure)
    assert tempered == measure(network)
    assert 0.7 * allowed < tempered[SIMULATED] <= allowed + fine_tuning.STRANGERS_SLACK


OWN, SIMULATED = (f"{name} clips: {fine_tuning.STRANGERS}" for name in ("held-out", "simulated"))
BEFORE = {"phones": 8, LOCKED_TIME: 0.5, WRONG_TIME: 1, OWN: 2.0, SIMULATED: 5.0}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, None),
        ({LOCKED_TIME: 0.5}, "no better"),
        ({WRONG_TIME: 2}, "strangers"),
        ({OWN: 5.0}, None),
        ({OWN: 5.5}, "strangers"),
        ({SIMULATED: 5.5}, "strangers"),
        ({"phones": 7}, "played again"),
    ],
)
def test_weights_are_kept_only_if_better_and_as_safe(change, reason):
    refusal = fine_tuning._refusal(BEFORE, {**BEFORE, LOCKED_TIME: 0.7, **change})
    assert reason in refusal if reason else refusal is None
