"""One small simulated recording, made once, and ways to save it as users would."""

import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from visinertial_ros.recordings.bag_writer import BagWriter, header, message
from visinertial_ros.recordings.imu_file import read_imu, write_imu
from visinertial_ros.recordings.video import Video
from visinertial_ros.simulation import procedural
from visinertial_ros.simulation.recording import frame_times, make_scene, write_scene
from visinertial_ros.simulation.settings import SceneSettings

SETTINGS = SceneSettings(people=2, seconds=12.0, frame_rate_hz=15.0, width_px=480)
FRAMES = 180
DATE_S = 1_700_000_000.0
_scratch = tempfile.TemporaryDirectory()


@cache
def scene() -> Path:
    """The folder that `simulate` writes, and stranger.csv from somebody who is not in it."""
    folder, rng = Path(_scratch.name), np.random.default_rng(1)
    write_scene(make_scene(SETTINGS, rng), frame_times(SETTINGS), folder, rng, bag=True)
    stranger = procedural.walker(1300, procedural.Habits.about_a_room(rng), "hand", rng)
    write_imu(folder / "stranger.csv", stranger.imu)
    return folder


@cache
def pictures():
    with Video(scene() / "video.mp4") as video:
        return [(frame.t, frame.colour(*frame.size).copy()) for frame in video]


def phone(number=1):
    return read_imu(scene() / f"phone{number}.csv")


def saved(path, samples):
    write_imu(path, samples)
    return path


def json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_bag(path, phones, *, stamp=lambda t: DATE_S + t, frames=FRAMES, extra=None):
    """`phones` maps topics to samples. `stamp` gives each message's stamp from its true time."""
    with BagWriter(path) as bag:
        last_s = -np.inf
        for t, image in pictures()[:frames]:
            for topic, samples in phones.items():
                for row in samples[(samples.t > last_s) & (samples.t <= t)].rows:
                    one = type(samples).from_rows(np.array([[stamp(row[0]), *row[1:]]]))
                    bag.write_imu(topic, one, received_s=DATE_S + row[0])
            if extra:
                extra(bag, t)
            fields = {"height": image.shape[0], "width": image.shape[1], "step": image.shape[1]}
            raw = message(
                "sensor_msgs/msg/Image",
                header=header(stamp(t), "camera"),
                encoding="mono8",
                data=image[..., 1].ravel(),
                **fields,
            )
            bag.write("camera/image", raw, DATE_S + t)
            last_s = t
    return path
