import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from small_scene import json_lines, scene

from visinertial_ros.cli.main import main
from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.against_truth import is_right
from visinertial_ros.evaluation.recordings import scoring
from visinertial_ros.evaluation.recordings.folder import open_recording
from visinertial_ros.evaluation.recordings.workers import Failure, for_each
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.recordings.mot_file import Boxes, mot_line


def labelled(folder, phones, recording="video.mp4"):
    """The small scene with its true boxes, in which phoneK is carried by track 10 + K."""
    shutil.copytree(scene(), folder, ignore=shutil.ignore_patterns("truth.jsonl"))
    rows = [
        mot_line(frame["frame"], 10 + number, person["box"])
        for frame in json_lines(scene() / "truth.jsonl")
        for number, person in enumerate(frame["people"], 1)
    ]
    (folder / "gt.txt").write_text("".join(rows))
    labels = {"format": 1, "recording": recording, "boxes": "gt.txt", "phones": phones}
    (folder / "labels.yaml").write_text(json.dumps(labels))


def score(folder, **options):
    return scoring.score_recordings(
        folder, folder / "out", detections="detections.jsonl", **options
    )


def test_a_folder_is_scored_in_parallel_and_a_bad_recording_fails_alone(tmp_path):
    phones = [
        {"topic": "phone/imu", "carried_by": [{"track": 11}]},
        {"imu": "phone2.csv", "carried_by": [{"track": 11}]},  # it is not
        {"imu": "stranger.csv", "carried_by": []},
    ]
    labelled(tmp_path / "labelled", phones, "bag")
    shutil.copytree(scene(), tmp_path / "simulated")
    (shutil.copytree(scene(), tmp_path / "broken") / "video.mp4").write_text("no video")
    options = ["--out", str(tmp_path / "out"), "--detections", "detections.jsonl", "--jobs", "2"]
    result = CliRunner().invoke(main, ["evaluate", "recordings", str(tmp_path), *options])

    assert result.exit_code == 1 and "broken has no score" in result.output
    scores = json.loads((tmp_path / "out" / "scores.json").read_text())
    right, wrong, absent = map(
        scores["recordings"]["labelled"].get, ["phone", "phone2", "stranger"]
    )
    assert right["right_s"] > 2 and right["wrong_s"] == 0 and 0 < right["to_lock_s"] < 10
    assert wrong["wrong_s"] > 1 and wrong["right_s"] < wrong["wrong_s"]
    assert absent == {"to_lock_s": None, "in_view_s": 0, "right_s": 0, "wrong_s": 0}
    assert all(each["right_s"] > 2 for each in scores["recordings"]["simulated"].values())
    assert scores["totals"]["phones"] == 5 and scores["totals"]["phones with a wrong lock"] == 1
    assert list(scores["failures"]) == ["broken"]


def test_a_second_run_plays_only_what_was_interrupted_or_has_changed(tmp_path, monkeypatch):
    for name in "ab":
        labelled(tmp_path / name, [{"imu": "phone1.csv", "carried_by": [{"track": 11}]}])
    played, allowed = scoring.played, ["a"]

    def interrupting(inputs, settings):
        if inputs.recording.parent.name not in allowed:
            raise KeyboardInterrupt
        return played(inputs, settings)

    monkeypatch.setattr(scoring, "played", interrupting)
    with pytest.raises(KeyboardInterrupt):
        score(tmp_path)
    allowed[:] = ["b"]
    resumed = score(tmp_path)
    assert resumed.recordings["a"] == resumed.recordings["b"]
    with pytest.raises(KeyboardInterrupt):
        score(tmp_path, settings=LocalizerSettings(lock_probability=0.995))
    os.utime(tmp_path / "a" / "gt.txt", (0, 0))
    with pytest.raises(KeyboardInterrupt):
        score(tmp_path)


def test_a_lock_outside_the_spans_is_wrong(tmp_path):
    labelled(tmp_path / "a", [{"imu": "phone1.csv", "carried_by": [{"track": 11, "until_s": 1}]}])
    result = score(tmp_path).recordings["a"]["phone1"]
    assert result.in_view_s == pytest.approx(1, abs=0.1) and result.wrong_s > 2


def test_labels_of_another_recording_are_refused(tmp_path):
    labelled(tmp_path / "a", [{"imu": "phone1.csv", "carried_by": [{"track": 5}]}])
    with pytest.raises(InputError, match="names track 5"):
        score(tmp_path)
    with (tmp_path / "a" / "gt.txt").open("a") as boxes:
        boxes.write(mot_line(400, 5, [0, 0, 9, 9]))
    with pytest.raises(InputError, match="go on to frame 401"):
        score(tmp_path)


@pytest.mark.parametrize(
    ("left", "carrier", "verdict"),
    [
        (0, 1, True),
        (20, 1, False),
        (50, 1, False),
        (20, 9, False),
        (50, 9, None),
        (50, None, False),
    ],
)
def test_only_a_box_on_nobody_while_the_carrier_has_none_is_not_judged(left, carrier, verdict):
    people = Boxes.from_rows(np.array([[0, 1, 0, 0, 10, 10, 1], [0, 2, 20, 0, 30, 10, 1]]))
    assert is_right(np.array([left, 0, left + 10, 10]), people, carrier) is verdict


def test_without_labels_a_folder_must_hold_one_video_and_one_log(tmp_path):
    for name in ("walk.MOV", "export.zip", ".DS_Store"):
        (tmp_path / name).touch()
    assert open_recording(tmp_path).files == [tmp_path / "walk.MOV", tmp_path / "export.zip"]
    (tmp_path / "other.csv").touch()
    with pytest.raises(InputError, match="2 phone logs"):
        open_recording(tmp_path)


def test_a_worker_that_dies_takes_only_its_own_recording_along(tmp_path, monkeypatch):
    source = "import os\ndef work(path): return os._exit(9) if path.name == 'fatal' else path.name"
    (tmp_path / "mortal.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    from mortal import work

    results = for_each(work, list(map(Path, ["a", "fatal", "b", "c"])), jobs=2)
    assert isinstance(results.pop(Path("fatal")), Failure)
    assert list(results.values()) == ["a", "b", "c"]
