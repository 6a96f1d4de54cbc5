"""Phones' IMU logs, fed to the localizer in step with a camera that was started separately."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localizer
from visinertial_ros.offline.replay import Heard
from visinertial_ros.recordings.imu_file import read_imu

CALENDAR_TIME_S = 1e9  # a larger time is a date
FEED_S = 5.0  # samples go in by the batch, which costs less than by the frame


@dataclass
class _Log:
    path: Path
    samples: ImuSamples
    first_frame_s: float = 0.0  # on the log's clock, roughly


class PhoneLogs:
    """Reads and checks the logs when made. Then call `align`, `start`, and `feed` for each frame.

    Args:
        offset_s: The logs' time at the first frame.
        search_s: How far either way that is searched for, if it is not given.
    """

    def __init__(self, paths: Sequence[Path], offset_s: float | None, search_s: float) -> None:
        if offset_s is not None and not math.isfinite(offset_s):
            raise InputError(f"The offset is {offset_s}; it must be a number of seconds.")
        logs = (_Log(path, _checked_samples(path)) for path in paths)
        self._logs = dict(zip(log_names(paths), logs, strict=True))
        self._offset_s, self._search_s = offset_s, search_s if offset_s is None else 0.0
        self._origin_s = self._ahead_s = self._fed_s = 0.0

    @property
    def offsets_s(self) -> dict[str, float]:
        """Each log's time at the first frame, as far as it is known without a lock."""
        return {name: log.first_frame_s for name, log in self._logs.items()}

    def align(self, duration_s: float, date_s: float | None = None) -> None:
        """Given how long the camera ran (0 if unknown), and the date of its first frame if any."""
        for log in self._logs.values():
            if self._offset_s is not None:
                log.first_frame_s = self._offset_s
            elif log.samples.t[0] > CALENDAR_TIME_S:
                log.first_frame_s = date_s or float(log.samples.t[0])
            start_s, end_s = log.samples.t[[0, -1]] - log.first_frame_s
            if end_s <= 0 or start_s >= (duration_s or np.inf):
                raise InputError(
                    f"{log.path} does not overlap the video in time: it runs from {start_s:.1f} "
                    f"to {end_s:.1f} s, and the video from 0 to {duration_s:.1f} s. Give the log's "
                    "time at the first frame with --offset, and how wrong that may be with "
                    "--max-offset-s."
                )

    def start(self, localizer: Localizer, t: float = 0.0, origin_s: float = 0.0) -> None:
        """Search afresh from `t`, which the camera stamps as `origin_s + t`."""
        search_s = max(self._search_s, localizer.settings.max_offset_s)
        for name, log in self._logs.items():
            localizer.add_phone(name, offset_s=log.first_frame_s, max_offset_s=search_s)
        # A sample stamped later than a frame may still have been taken with it.
        self._origin_s, self._ahead_s = origin_s, search_s + 1
        self._fed_s = t - self._ahead_s - FEED_S

    def feed(self, localizer: Localizer, t: float) -> Heard:
        """Give the localizer what it needs for the frame `t` seconds after the first."""
        heard = []
        self._fed_s = max(self._fed_s, t - self._ahead_s - FEED_S)  # the camera may have paused
        while self._fed_s < t + self._ahead_s:
            for name, log in self._logs.items():
                span_s = np.array([self._fed_s, self._fed_s + FEED_S]) + log.first_frame_s
                batch = log.samples[slice(*np.searchsorted(log.samples.t, span_s))]
                heard.append((name, batch.shifted(self._origin_s)))
                localizer.add_imu(*heard[-1])
            self._fed_s += FEED_S
        return heard


def log_names(paths: Sequence[Path]) -> list[str]:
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
