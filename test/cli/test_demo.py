import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from visinertial_ros.evaluation.against_truth import share_on_carrier
from visinertial_ros.recordings.video import Video

COMMAND = Path(sys.executable).with_name("visinertial")


@pytest.mark.parametrize("with_yolo", [True, False])
def test_the_demo_finds_the_carrier(with_yolo, request, tmp_path):
    environment = dict(os.environ)
    if with_yolo:
        request.getfixturevalue("detector_weights")
    else:
        environment.pop("VISINERTIAL_DETECTOR", None)
        environment |= {"HF_HUB_OFFLINE": "1", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    run = subprocess.run(
        [COMMAND, "demo", "--out", tmp_path], env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert ("scene's own detections" in run.stdout) != with_yolo
    records = [json.loads(line) for line in (tmp_path / "result.jsonl").read_text().splitlines()]
    assert next(record["t"] for record in records if record["state"] == "locked") < 5
    assert share_on_carrier(tmp_path / "result.jsonl", tmp_path / "scene" / "truth.jsonl") > 0.99
    with Video(tmp_path / "annotated.mp4") as video:
        assert sum(1 for _ in video) == len(records)


def test_help_imports_nothing_heavy():
    code = "import sys, visinertial_ros.cli.main; print({'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
