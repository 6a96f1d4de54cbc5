"""Finds the carriers in a recording and writes the results."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from visinertial_ros.localizer import Localizer
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.offline.results import PhoneSummary, result_records
from visinertial_ros.offline.video_replay import VideoReplay
from visinertial_ros.overlay import annotated, overlay_size
from visinertial_ros.recordings.output import staged
from visinertial_ros.recordings.video import VideoWriter

RESULT_FILE, VIDEO_FILE = "result.jsonl", "annotated.mp4"


def locate(
    recording: Path,
    imus: Sequence[Path],
    out: Path,
    *,
    settings: LocalizerSettings | None = None,
    offset_s: float | None = None,
    detections: Path | None = None,
    video: bool = True,
) -> dict[str, PhoneSummary]:
    """Write `result.jsonl`, and `annotated.mp4` if `video`, into `out`; summarise each phone.

    Raises:
        InputError: The inputs cannot be used. Earlier results in `out` are then untouched.
    """
    settings = replace(settings or LocalizerSettings(), outside_detections=detections is not None)
    summaries: dict[str, PhoneSummary] = defaultdict(PhoneSummary)
    with ExitStack() as stack:
        replay = stack.enter_context(
            VideoReplay(recording, imus, offset_s=offset_s, detections=detections)
        )
        localizer = Localizer(settings)
        scratch = stack.enter_context(staged(out))
        results = stack.enter_context((scratch / RESULT_FILE).open("w", encoding="utf-8"))
        steps = tqdm(replay.play(localizer), total=replay.frame_count, unit="frame", disable=None)
        for index, (frame, localization) in enumerate(stack.enter_context(steps)):
            if index == 0 and video:
                writer = VideoWriter(scratch / VIDEO_FILE, overlay_size(frame.size))
                stack.enter_context(writer)
            for record in result_records(localization, index, frame.t):
                print(json.dumps(record), file=results)
            for phone, match in localization.matches.items():
                summaries[phone].add(match, frame.t)
            if video:
                writer.write(frame.t, annotated(frame, localization))
    return dict(summaries)
