"""A video and its phones' IMU logs, played through the localizer."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localization, Localizer
from visinertial_ros.recordings.detections_file import read_detections
from visinertial_ros.recordings.imu_file import read_imu
from visinertial_ros.recordings.video import Video
from visinertial_ros.vision.frame import Frame

STARTED_BY_HAND_S = 30.0  # how far apart a video and a log may have been started
CALENDAR_TIME_S = 1e9  # a larger time is a date, which a video's frames do not have
FEED_S = 5.0  # samples go in by the batch, which costs less than by the frame


class VideoReplay:
    """Checks the inputs when made, and closes the video when left as a context.

    Args:
        offset_s: The logs' time at the first frame. Without it, that is found from the motion.
        detections: A file of detections to use instead of the detector's.

    Attributes:
        phones: Each phone's samples, sorted, by the name of its file.
    """

    def __init__(
        self,
        video: Path,
        imus: Sequence[Path],
        *,
        offset_s: float | None = None,
        detections: Path | None = None,
    ) -> None:
        if not imus:
            raise InputError(f"{video} needs a phone's recording to go with it: add --imu FILE.")
        self.phones = dict(zip(_names(imus), map(_checked_samples, imus), strict=True))
        self._detections = read_detections(detections) if detections else {}
        self._search_s = STARTED_BY_HAND_S if offset_s is None else None
        self._epochs_s = {
            name: offset_s if offset_s is not None else imu.t[0] * (imu.t[0] > CALENDAR_TIME_S)
            for name, imu in self.phones.items()
        }
        self._video = Video(video)
        self.frame_count = self._video.frame_count
        for path, (name, imu) in zip(imus, self.phones.items(), strict=True):
            start_s, end_s = imu.t[[0, -1]] - self._epochs_s[name]
            if end_s <= 0 or start_s >= (self._video.duration_s or np.inf):
                self._video.close()
                raise InputError(
                    f"{path} does not overlap the video in time: it runs from {start_s:.1f} to "
                    f"{end_s:.1f} s, and the video from 0 to {self._video.duration_s:.1f} s. "
                    "Give the log's time at the first frame with --offset."
                )

    def __enter__(self) -> "VideoReplay":
        return self

    def __exit__(self, *_: object) -> None:
        self._video.close()

    def play(self, localizer: Localizer) -> Iterator[tuple[Frame, Localization]]:
        for name, epoch_s in self._epochs_s.items():
            localizer.add_phone(name, offset_s=epoch_s, max_offset_s=self._search_s)
        # A sample stamped later than a frame may still have been taken with it.
        ahead_s = 1 + (self._search_s or localizer.settings.max_offset_s)
        fed_s = -ahead_s - FEED_S
        for index, frame in enumerate(self._video):
            while fed_s < frame.t + ahead_s:
                for name, imu in self.phones.items():
                    span_s = np.array([fed_s, fed_s + FEED_S]) + self._epochs_s[name]
                    localizer.add_imu(name, imu[slice(*np.searchsorted(imu.t, span_s))])
                fed_s += FEED_S
            if localization := localizer.add_frame(frame, self._detections.get(index)):
                yield frame, localization


def _names(paths: Sequence[Path]) -> list[str]:
    """File names without their suffix; with their folders, if that is what tells them apart."""
    whole = [path.resolve() for path in paths]
    if len(set(whole)) < len(whole):
        raise InputError("The same --imu file is given twice.")
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem or path.resolve().name for path in paths]
    return [str(path.relative_to(os.path.commonpath(whole))) for path in whole]


def _checked_samples(path: Path) -> ImuSamples:
    samples = read_imu(path)
    broken = np.flatnonzero(~np.isfinite(samples.rows).all(axis=1))
    if len(broken):
        raise InputError(
            f"{path} has NaN or empty values in {len(broken)} of its {len(samples)} samples, "
            f"first in sample {broken[0] + 1}. Remove those rows."
        )
    return samples[np.argsort(samples.t, kind="stable")]
