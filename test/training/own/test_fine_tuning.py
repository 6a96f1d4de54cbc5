import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from small_scene import json_lines, phone, saved, scene

from visinertial_ros.cli.main import main
from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.against_truth import LOCKED_TIME, WRONG_PHONES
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


def test_clips_pair_each_carrier_with_their_own_phone_tick_for_tick():
    clips = clips_of(study(SETTINGS, "detections.jsonl", scene()).takes, np.random.default_rng(0))
    assert len(np.unique(clips.person, axis=0)) == len(clips.person) >= 32
    assert scores(MatchingNetwork.load(), clips)["beats a look-alike after 5 s"] > 0.9


def test_a_model_that_has_lost_its_confidence_gets_it_back(tmp_path, monkeypatch):
    """The whole command at its smallest. `evaluate fine-tuning` measures what it gains."""
    monkeypatch.setattr(fine_tuning, "CHECK_GROUPS", 4)
    for name in "ab":
        unlabelled(tmp_path / name, phone())
    (tmp_path / "empty").mkdir()
    options = [
        "--detections",
        "det.txt",
        "--steps",
        "20",
        "--jobs",
        "1",
        "--out",
        str(tmp_path / "out"),
    ]
    result = CliRunner().invoke(main, ["train", "fine-tune", str(tmp_path), *options])
    print(result.output)
    assert "| before | after |" in result.output


OWN, SIMULATED = (f"{name} clips: {fine_tuning.STRANGERS}" for name in ("held-out", "simulated"))
BEFORE = {"phones": 8, LOCKED_TIME: 0.5, WRONG_PHONES: 1, OWN: 2.0, SIMULATED: 5.0}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, None),
        ({LOCKED_TIME: 0.5}, "no better"),
        ({WRONG_PHONES: 2}, "strangers"),
        ({OWN: 5.0}, None),
        ({OWN: 5.5}, "strangers"),
        ({SIMULATED: 5.5}, "strangers"),
        ({"phones": 7}, "played again"),
    ],
)
def test_weights_are_kept_only_if_better_and_as_safe(change, reason):
    refusal = fine_tuning._refusal(BEFORE, {**BEFORE, LOCKED_TIME: 0.7, **change})
    assert reason in refusal if reason else refusal is None
