"""The evaluation scenes, rendered and tracked once, so that many phones can be tried on each."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save
from scipy.optimize import linear_sum_assignment
from tqdm import trange

from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.recordings.output import write_file
from visinertial_ros.simulation.recording import frame_times, make_scene
from visinertial_ros.simulation.rendering import render
from visinertial_ros.simulation.scene import Scene
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.threads import use_one_thread_per_library
from visinertial_ros.vision.detections import box_iou
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.sightings import SIGHTING, Sightings
from visinertial_ros.vision.tracker import PeopleTracker
from visinertial_ros.vision.yolo import YoloDetector
from visinertial_ros.vision.yolo_files import find_weights

NOBODY = -1
SAME_PERSON_IOU = 0.3


@dataclass(frozen=True)
class Suite:
    """Scenes of real walks. They take the numbers of `people` in turn; a quarter run at 15 fps."""

    name: str
    scenes: int
    people: tuple[int, ...]
    seconds: float
    moving_camera: bool = False

    def settings(self, index: int, split: str) -> SceneSettings:
        return SceneSettings(
            people=self.people[index % len(self.people)],
            seconds=self.seconds,
            motion="walks",
            split=split,
            moving_camera=self.moving_camera,
            frame_rate_hz=15.0 if index // len(self.people) % 4 == 3 else 30.0,
        )


FIXED = Suite("fixed", 48, (2, 3, 4, 5), 20.0)
MOVING = Suite("moving", 32, (2, 3, 4, 5), 6.0, moving_camera=True)
TEN = Suite("ten", 6, (10,), 6.0)
CROWD = Suite("crowd", 3, (20,), 10.0)


@dataclass(frozen=True)
class Film:
    """A scene as the tracker saw it.

    Attributes:
        frames: The tracker's output for each frame.
        identities: For each frame, the actor that each track is on, or `NOBODY`.
        in_sight: (F, actors) the share of each actor that the camera sees.
        pictures: Draws the frames again.
        name: Different for each film, and fit to name a file.
    """

    scene: Scene
    frames: list[Sightings]
    identities: list[dict[int, int]]
    in_sight: np.ndarray
    pictures: Callable[[], Iterator[Frame]]
    name: str

    def who(self, track_id: int | None, t: float) -> int:
        """The actor that a track is on at time `t`, or was on when it ended."""
        last = bisect_right(self.frames, t + 1e-6, key=lambda sightings: sightings.t)
        known = (
            identities for identities in self.identities[:last][::-1] if track_id in identities
        )
        return NOBODY if track_id is None else next(known, {}).get(track_id, NOBODY)


class Studio:
    """Makes the films of a suite, and keeps their tracks in a folder if given one.

    The folder is valid for as long as the simulator, the tracker and its settings stay the same.
    """

    def __init__(
        self, data: Path, *, split: str = "test", seed: int = 0, keep: Path | None = None
    ) -> None:
        self.data, self.split, self.seed, self.keep = data, split, seed, keep
        self._detector: YoloDetector | None = None

    def shoot(self, suite: Suite, index: int) -> tuple[Scene, Iterator[Frame]]:
        """A scene and its frames, the same each time."""
        rng = np.random.default_rng([self.seed, index, *suite.name.encode()])
        settings = suite.settings(index, self.split)
        scene, times_s = make_scene(settings, rng, self.data), frame_times(settings)
        return scene, map(Frame.from_bgr, times_s.tolist(), render(scene, times_s, rng))

    def films(self, suite: Suite) -> Iterator[Film]:
        for index in trange(suite.scenes, desc=f"{suite.name} scenes", disable=None):
            scene, frames = self.shoot(suite, index)
            name = f"{suite.name}-{self.split}-{self.seed}-{index}"
            tracked = self.track(frames, name)
            truths = [scene.truth(sightings.t)[0] for sightings in tracked]
            identities = list(identified(tracked, (dict(enumerate(t.boxes)) for t in truths)))
            in_sight = np.array([truth.scores for truth in truths])
            pictures = partial(self._pictures, suite, index)
            yield Film(scene, tracked, identities, in_sight, pictures, name)

    def _pictures(self, suite: Suite, index: int) -> Iterator[Frame]:
        return self.shoot(suite, index)[1]

    def track(self, frames: Iterable[Frame], name: str) -> list[Sightings]:
        """Run the real detector and tracker with their default settings."""
        path = self.keep / f"{name}.safetensors" if self.keep else None
        if path and path.exists():
            return _unpacked(load_file(path))
        settings = LocalizerSettings()
        self._detector = self._detector or YoloDetector(
            find_weights(), size_px=settings.detector_size_px
        )
        use_one_thread_per_library()
        tracked = list(
            map(PeopleTracker(self._detector, settings.detection_rate_hz).update, frames)
        )
        if path:
            write_file(path, save(_packed(tracked)))
        return tracked


def identified(
    frames: Iterable[Sightings], truths: Iterable[dict[int, np.ndarray]]
) -> Iterator[dict[int, int]]:
    """For each frame, whose true box each track is on. A hidden track keeps who it last was."""
    known: dict[int, int] = {}
    for sightings, truth in zip(frames, truths, strict=True):
        seen, names = sightings.people[sightings.people["unseen_s"] == 0], list(truth)
        overlap = box_iou(seen["box"], np.reshape(list(truth.values()), (-1, 4)))
        # Two people in line have nearly the same box; that alone does not mean a swap.
        before = np.array([known.get(key, NOBODY) for key in seen["track_id"].tolist()])
        rows, columns = linear_sum_assignment(
            overlap + 0.2 * (before[:, None] == names), maximize=True
        )
        known |= dict.fromkeys(seen["track_id"].tolist(), NOBODY)
        for row, column in zip(rows, columns, strict=True):
            if overlap[row, column] > SAME_PERSON_IOU:
                known[int(seen["track_id"][row])] = names[column]
        known = {key: known.get(key, NOBODY) for key in sightings.people["track_id"].tolist()}
        yield dict(known)


def _packed(frames: list[Sightings]) -> dict[str, np.ndarray]:
    return {
        "t": np.array([frame.t for frame in frames]),
        "size": np.array(frames[0].size),
        "counts": np.array([len(frame.people) for frame in frames]),
        "people": np.concatenate([frame.people for frame in frames]).view(np.uint8),
        "swap_risk": np.concatenate([frame.swap_risk.ravel() for frame in frames]),
    }


def _unpacked(arrays: dict[str, np.ndarray]) -> list[Sightings]:
    counts, (width, height) = arrays["counts"], arrays["size"].tolist()
    people = np.split(arrays["people"].view(SIGHTING), counts.cumsum()[:-1])
    risks = np.split(arrays["swap_risk"], (counts**2).cumsum()[:-1])
    return [
        Sightings(t, (width, height), records, risk.reshape(len(records), len(records)))
        for t, records, risk in zip(arrays["t"].tolist(), people, risks, strict=True)
    ]
