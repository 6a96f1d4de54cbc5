"""Finds the carriers in a recording and writes the results."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, count
from os import PathLike
from pathlib import Path

from visinertial_ros.errors import InputError
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.offline.playing import played
from visinertial_ros.offline.replay import Inputs, Step
from visinertial_ros.offline.report.history import History
from visinertial_ros.offline.report.page import report_page
from visinertial_ros.offline.results import PhoneSummary, result_records
from visinertial_ros.overlay import annotated, overlay_size
from visinertial_ros.recordings.mot_file import mot_line
from visinertial_ros.recordings.output import staged
from visinertial_ros.recordings.video import VideoWriter
from visinertial_ros.vision.frame import resized

logger = logging.getLogger(__name__)

RESULT_FILE, TRACKS_FILE, REPORT_FILE = "result.jsonl", "tracks.txt", "report.html"
VIDEO_FILE, BAG_FOLDER = "annotated.mp4", "result_bag"

AnyPath = str | PathLike[str]
Writer = Callable[[Step], None]


def locate(
    recording: AnyPath,
    imus: AnyPath | Iterable[AnyPath] = (),
    out: AnyPath = "out/locate",
    *,
    settings: LocalizerSettings | None = None,
    offset_s: float | None = None,
    detections: AnyPath | None = None,
    imu_topics: str | Iterable[str] = (),
    image_topic: str | None = None,
    depth_topic: str | None = None,
    video: bool = True,
    bag: bool = False,
) -> dict[str, PhoneSummary]:
    """Find who carries each phone in a video or a bag, and summarise that by phone.

    Writes `result.jsonl`, `tracks.txt` and `report.html` into `out`; `annotated.mp4` if `video`;
    and `result_bag` if `bag`. The other arguments are those of `Inputs`.

    Raises:
        InputError: The inputs cannot be used. Earlier results in `out` are then untouched.
    """
    inputs = Inputs(
        Path(recording),
        tuple(map(Path, [imus] if isinstance(imus, str | PathLike) else imus)),
        offset_s,
        None if detections is None else Path(detections),
        (imu_topics,) if isinstance(imu_topics, str) else tuple(imu_topics),
        image_topic,
        depth_topic,
    )
    out, settings = Path(out), settings or LocalizerSettings()
    _protect(inputs, out)
    optional = {VIDEO_FILE: video, BAG_FOLDER: bag}
    with played(inputs, settings, progress=True) as (_, steps):
        first = next(steps)  # most bad input shows by now, before `out` is made
        with staged(out) as scratch:
            history, summaries = _write(first, steps, scratch, video=video, bag=bag)
            title, link = inputs.recording.resolve().name, VIDEO_FILE if video else None
            page = report_page(title, history, summaries, settings, video=link)
            (scratch / REPORT_FILE).write_text(page, "utf-8", "replace")
            for name in [name for name, written in optional.items() if not written]:
                _set_aside(out / name)
    return summaries


def _write(
    first: Step, rest: Iterator[Step], folder: Path, *, video: bool, bag: bool
) -> tuple[History, dict[str, PhoneSummary]]:
    history = History()
    summaries: dict[str, PhoneSummary] = defaultdict(PhoneSummary)
    with ExitStack() as stack:
        writers = [history.add, stack.enter_context(_text_writer(folder))]
        if video:
            writers.append(stack.enter_context(_video_writer(folder / VIDEO_FILE, first)))
        if bag:
            from visinertial_ros.offline.result_bag import bag_writer  # slow to import

            writers.append(
                stack.enter_context(bag_writer(folder / BAG_FOLDER, first, images=video))
            )
        for step in chain([first], rest):
            for write in writers:
                write(step)
            for phone, match in step.localization.matches.items():
                summaries[phone].add(match, step.t)
    return history, dict(summaries)


@contextmanager
def _text_writer(folder: Path) -> Iterator[Writer]:
    def write(step: Step) -> None:
        for record in result_records(step.localization, step.index, step.t):
            print(json.dumps(record), file=results)
        for person in step.localization.people:
            tracks.write(mot_line(step.index, person["track_id"], person["box"].tolist()))

    with (folder / RESULT_FILE).open("w") as results, (folder / TRACKS_FILE).open("w") as tracks:
        yield write


@contextmanager
def _video_writer(path: Path, first: Step) -> Iterator[Writer]:
    """A bag's images may change size; a video's cannot."""
    size = overlay_size(first.frame.size)
    with VideoWriter(path, size) as video:
        yield lambda step: video.write(
            step.t, resized(annotated(step.frame, step.localization), *size)
        )


def _protect(inputs: Inputs, out: Path) -> None:
    for name in (RESULT_FILE, TRACKS_FILE, REPORT_FILE, VIDEO_FILE, BAG_FOLDER):
        for path in inputs.files:
            if path.resolve().is_relative_to((out / name).resolve()):
                raise InputError(f"The results would replace the input {path}: change --out.")


def _set_aside(stale: Path) -> None:
    """What an earlier run wrote and this one does not must neither pass for new nor be lost."""
    if stale.exists():
        names = (stale.with_name(f"earlier-{number}-{stale.name}") for number in count(1))
        kept = stale.rename(next(name for name in names if not name.exists()))
        logger.warning("%s is from an earlier run, and is now named %s.", stale, kept.name)
