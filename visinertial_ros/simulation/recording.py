"""Makes a scene from a few choices, and writes it as a user's own recording would look."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.bag_writer import BagWriter
from visinertial_ros.recordings.datasets import recordings
from visinertial_ros.recordings.detections_file import detections_line
from visinertial_ros.recordings.imu_file import write_imu
from visinertial_ros.recordings.messages import Calibration
from visinertial_ros.recordings.video import VideoWriter
from visinertial_ros.simulation import procedural
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.motion_capture import captured_actor
from visinertial_ros.simulation.real_walks import load_walks, walk_actors
from visinertial_ros.simulation.rendering import render
from visinertial_ros.simulation.scene import Rig, Scene
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.simulation.signals import RATE_HZ, Rng
from visinertial_ros.vision.camera import Camera

FORMAT = 1
FIELD_OF_VIEW_DEG = 70.0
BAG_START_S = 1_700_000_000.0


def make_scene(settings: SceneSettings, rng: Rng, data: Path | None = None) -> Scene:
    """`data` is the folder of public recordings, which procedural motion does not need."""
    samples = round(settings.seconds * RATE_HZ) + 2
    size = settings.width_px, round(settings.width_px * 9 / 32) * 2
    camera = Camera.from_field_of_view(size, FIELD_OF_VIEW_DEG)
    actors = list(islice(_actors(settings, samples, rng, data), settings.people))
    return Scene.staged(Rig.draw(samples, camera, rng, moving=settings.moving_camera), actors, rng)


def frame_times(settings: SceneSettings) -> np.ndarray:
    return np.arange(round(settings.seconds * settings.frame_rate_hz)) / settings.frame_rate_hz


def _actors(settings: SceneSettings, samples: int, rng: Rng, data: Path | None) -> Iterator[Actor]:
    if settings.motion == "procedural":
        for index in count():
            if index % 4 == 3:  # somebody waits
                yield procedural.stander(samples, settings.placement, rng, lively=False)
            else:
                yield procedural.walker(
                    samples, procedural.Habits.about_a_room(rng), settings.placement, rng
                )
    if data is None:
        raise InputError(f"Motion from {settings.motion} needs --data (see docs/training.md).")
    if settings.motion == "walks":
        walks = [walk for walk in load_walks(data, settings.split) if walk.has_truth]
        yield from walk_actors(walks, samples, rng, apart_s=settings.seconds + 2)
    clips = recordings(data / "motion", settings.split)
    clips = [clip for clip in clips if float(clip.row["seconds"]) > settings.seconds + 1]
    for index in rng.permutation(len(clips)):
        yield captured_actor(clips[index], samples, settings.placement, rng)
    raise InputError(f"Only {len(clips)} captured motions last {settings.seconds:g} s.")


def write_scene(
    scene: Scene, times_s: np.ndarray, folder: Path, rng: Rng, *, bag: bool = False
) -> None:
    """Write video.mp4, phoneK.csv for each actor K from 1, detections.jsonl and truth.jsonl.

    With `bag`, the camera and the first phone also go into a ROS 2 bag named `bag`.
    """
    for number, actor in enumerate(scene.actors, 1):
        write_imu(folder / f"phone{number}.csv", actor.imu)
    with ExitStack() as stack:
        video = stack.enter_context(
            VideoWriter(folder / "video.mp4", scene.rig.camera.size, quality=20)
        )
        detections, truth = (
            stack.enter_context((folder / name).open("w", encoding="utf-8"))
            for name in ("detections.jsonl", "truth.jsonl")
        )
        bag_writer = stack.enter_context(BagWriter(folder / "bag")) if bag else None
        images = tqdm(
            render(scene, times_s, rng), "drawing", len(times_s), unit="frame", disable=None
        )
        for index, (t, image) in enumerate(zip(times_s, images, strict=True)):
            video.write(t, image)
            detections.write(detections_line(index, scene.detections(t)))
            truth.write(_truth_line(scene, index, t))
            if bag_writer:
                _write_to_bag(bag_writer, scene, image, times_s[index - 1] if index else -1, t)


def _truth_line(scene: Scene, frame: int, t: float) -> str:
    truth, pelvises_m = scene.truth(t)
    people = [
        {
            "phone": f"phone{index + 1}",
            "box": truth.boxes[index].round(1).tolist(),
            "in_sight": round(truth.scores[index], 2),
            "position_m": pelvises_m[index].round(3).tolist(),
        }
        for index in range(len(scene.actors))
    ]
    return json.dumps({"format": FORMAT, "frame": frame, "t": round(t, 4), "people": people}) + "\n"


def _write_to_bag(bag: BagWriter, scene: Scene, image: np.ndarray, last_t: float, t: float) -> None:
    camera, imu = scene.rig.camera, scene.actors[0].imu
    (fx, fy), (cx, cy) = camera.focal_px, camera.centre_px
    calibration = Calibration(
        camera.size, np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), np.zeros(5)
    )
    bag.write_imu("phone/imu", imu[(imu.t > last_t) & (imu.t <= t)].shifted(BAG_START_S))
    bag.write_camera_info("camera_info", BAG_START_S + t, calibration)
    bag.write_image("image/compressed", BAG_START_S + t, image)
