"""The published method, as one of the `methods`."""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from visinertial_ros.evaluation.matching.films import Film
from visinertial_ros.evaluation.matching.methods import WINDOWS_S, Method, Picker
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.published.inputs import PhoneHistory
from visinertial_ros.published.network import PublishedNetwork
from visinertial_ros.published.superpixels import Superpixels
from visinertial_ros.published.tracklets import Tracklets
from visinertial_ros.recordings.output import write_file
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.weights import encode_weights, load_weights

KIND, VERSION = "superpixel flows", 1


class FilmedSuperpixels:
    """Measures the superpixels of each film once, and keeps them in a folder if given one."""

    def __init__(self, keep: Path | None = None) -> None:
        self._keep = keep
        self._flows: dict[str, np.ndarray] = {}

    def tracklets(self, film: Film) -> Tracklets:
        """Everybody in the film's first and longest window."""
        frames = list(takewhile(lambda frame: frame.t <= max(WINDOWS_S) + 1e-6, film.frames))
        if film.name not in self._flows:
            self._flows[film.name] = self._measure(replace(film, frames=frames))
        ends = np.cumsum([len(frame.people) for frame in frames])
        tracklets = Tracklets()
        for frame, flows in zip(frames, np.split(self._flows[film.name], ends[:-1]), strict=True):
            tracklets.add(frame, flows)
        return tracklets

    def _measure(self, film: Film) -> np.ndarray:
        path = self._keep / f"{film.name}.superpixels.safetensors" if self._keep else None
        if path and path.exists():
            return load_weights(path, kind=KIND, version=VERSION)["flows"]
        superpixels, pairs = Superpixels(), zip(film.frames, film.pictures(), strict=False)
        flows = np.concatenate([superpixels.update(picture, frame) for frame, picture in pairs])
        if path:
            write_file(path, encode_weights({"flows": flows}, kind=KIND, version=VERSION))
        return flows


def published(network: PublishedNetwork, superpixels: FilmedSuperpixels) -> Method:
    """The track whose superpixels are nearest to the phone, on average."""

    def prepare(film: Film) -> Picker:
        tracklets = superpixels.tracklets(film)
        windows = [range(round(window_s * TICK_RATE_HZ)) for window_s in WINDOWS_S]
        track_ids = [tracklets.seen_during(ticks) for ticks in windows]
        people = list(map(tracklets.window, track_ids, windows))

        def nearest(phone: PhoneHistory, window: int) -> int | None:
            if not len(track_ids[window]):
                return None
            apart = network.people_distances(phone.window(windows[window])[None], people[window])
            return int(track_ids[window][apart.argmin()])

        def pick(imu: ImuSamples) -> list[int | None]:
            phone = PhoneHistory(imu)
            return [nearest(phone, window) for window in range(len(windows))]

        return pick

    return prepare
