"""The last few seconds of everybody's superpixels."""

from collections import deque
from typing import NamedTuple

import numpy as np

from visinertial_ros.matching.people_stream import by_track
from visinertial_ros.published.inputs import PRESENT, on_ticks, superpixel_rows
from visinertial_ros.published.network import WINDOW_TICKS
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.vision.sightings import Sightings

LATE_TICKS = 40  # how far a window may lag, for an app that posts once a second
KEPT_S = (WINDOW_TICKS + LATE_TICKS) / TICK_RATE_HZ


class _Frame(NamedTuple):
    t: float
    track_ids: np.ndarray
    rows: np.ndarray


class Tracklets:
    """Takes frames, and gives windows of them on the tick grid."""

    def __init__(self) -> None:
        self._frames: deque[_Frame] = deque()

    def add(self, sightings: Sightings, flows_pxps: np.ndarray) -> None:
        """A frame's people, and what `Superpixels` measured on them."""
        if self._frames and sightings.t <= self._frames[-1].t:  # the clock went back
            self._frames.clear()
        while self._frames and sightings.t - self._frames[0].t > KEPT_S:
            self._frames.popleft()
        rows = superpixel_rows(sightings.people, flows_pxps, sightings.size[0])
        self._frames.append(_Frame(sightings.t, sightings.people["track_id"], rows))

    def seen_during(self, ticks: range) -> np.ndarray:
        """The ids of the tracks that had a superpixel."""
        seen = [
            frame.track_ids[frame.rows[..., PRESENT].any(axis=1)]
            for frame in self._frames
            if ticks.start < frame.t * TICK_RATE_HZ <= ticks.stop
        ]
        return np.unique(np.concatenate([np.empty(0, int), *seen]))

    def window(self, track_ids: np.ndarray, ticks: range) -> np.ndarray:
        """(N, SUPERPIXELS, T, COLUMNS); zeros where a track was not seen."""
        rows = np.array([by_track(f.rows, f.track_ids, track_ids) for f in self._frames])
        return on_ticks(rows[1:], np.array([frame.t for frame in self._frames]), ticks)
