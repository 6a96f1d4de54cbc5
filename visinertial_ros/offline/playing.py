"""Plays a recording of either kind."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from tqdm import tqdm

from visinertial_ros.errors import InputError
from visinertial_ros.localizer import Localizer
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.offline.replay import Inputs, Replay, Step
from visinertial_ros.offline.video_replay import VideoReplay
from visinertial_ros.recordings.bag_paths import is_bag

logger = logging.getLogger(__name__)


@contextmanager
def played(
    inputs: Inputs, settings: LocalizerSettings, *, progress: bool = False
) -> Iterator[tuple[list[str], Iterator[Step]]]:
    """The phones' names, logs first, and the steps. `progress` shows a bar in a terminal."""
    with closing(_open(inputs)) as replay:
        localizer = Localizer(replace(settings, outside_detections=inputs.detections is not None))
        hidden = None if progress else True
        with tqdm(
            replay.play(localizer), None, replay.frame_count, unit="frame", disable=hidden
        ) as steps:
            yield replay.phones, iter(steps)
        for problem in localizer.problems:
            logger.warning("%s: %s", inputs.recording, problem)


def _open(inputs: Inputs) -> Replay:
    for path in inputs.files:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
    if is_bag(inputs.recording):
        from visinertial_ros.offline.bag_replay import BagReplay  # a video need not wait for this

        return BagReplay(inputs)
    if inputs.recording.is_dir():
        raise InputError(
            f"{inputs.recording} is a folder, but holds no bag. Name the video itself."
        )
    return VideoReplay(inputs)
