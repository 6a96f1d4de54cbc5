import os
import subprocess
import sys

import numpy as np
import pytest

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.tracking import idf1, labelled_boxes
from visinertial_ros.recordings.video import Video
from visinertial_ros.vision import yolo
from visinertial_ros.vision.tracker import PeopleTracker
from visinertial_ros.vision.yolo_files import find_weights

RECORD_CONNECTIONS = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        print("network:", event, arguments[-2:], flush=True)
        raise OSError("no network in this test")
sys.addaudithook(refuse)
import numpy as np
from visinertial_ros.vision import frame, yolo, yolo_files
detector = yolo.YoloDetector(yolo_files.find_weights(), device="cpu")
print(len(detector(frame.Frame.from_bgr(0, np.zeros((90, 160, 3), np.uint8))).boxes), "people")
"""


def test_real_pedestrians_are_tracked(detector_weights, shared_data):
    tracker, tracked = PeopleTracker(yolo.YoloDetector(detector_weights), 3.0), []
    with Video(shared_data / "video" / "eth-sunnyday.mp4") as video:
        for frame, _ in zip(video, range(100), strict=False):
            people = tracker.update(frame).in_view
            tracked.append(dict(zip(people["track_id"].tolist(), people["box"], strict=True)))
    assert idf1(labelled_boxes(shared_data / "video" / "eth-sunnyday.gt.txt", 100), tracked) > 55


def test_the_network_for_cuda_agrees_with_the_export_when_run_on_a_cpu(detector_weights):
    image = np.random.default_rng(0).integers(0, 255, (96, 160, 3), np.uint8)
    eager = yolo._TorchNetwork(detector_weights, "cpu")(image)
    exported = yolo._OpenVinoNetwork(detector_weights)(image)
    assert np.abs(exported - eager).mean() < 0.01 * np.abs(eager).mean()


def test_exporting_and_detecting_use_no_network(detector_weights, tmp_path):
    # Both libraries hold their telemetry back when they see a test or a CI run.
    environment = {
        k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "CI", "YOLO"))
    }
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    run = subprocess.run(
        [sys.executable, "-c", RECORD_CONNECTIONS], env=environment, capture_output=True, text=True
    )
    assert "network:" not in run.stdout and run.stdout.endswith("0 people\n"), run.stderr
    assert list(tmp_path.glob("cache/visinertial_ros/*/model.xml"))


def test_missing_weights_say_how_to_get_them(tmp_path):
    with pytest.raises(InputError, match="huggingface.co.*VISINERTIAL_DETECTOR"):  # noqa: RUF043
        find_weights(str(tmp_path / "yolo11n-pose.pt"))


def test_another_file_is_not_taken_for_weights(tmp_path):
    (tmp_path / "notes.pt").write_text("not a checkpoint")
    with pytest.raises(InputError, match="not an ultralytics checkpoint"):
        yolo.YoloDetector(tmp_path / "notes.pt", device="cpu")
