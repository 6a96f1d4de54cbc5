"""Picks a carrier's motion and their phone's samples out of a replay."""

from dataclasses import dataclass, field

import numpy as np

from visinertial_ros.evaluation.against_truth import Truth
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.offline.replay import Step
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.vision.detections import box_iou
from visinertial_ros.vision.features import tick_measurements
from visinertial_ros.vision.sightings import MAX_FRAME_GAP_S

SURE_IOU = 0.5  # stricter than scoring: a stranger's gait must not be learnt as the carrier's
MIN_STINT_S = 4.0
MAX_TAKE_S = 120.0  # two clocks drift by less than a quarter of a tick in this time


@dataclass(frozen=True)
class Stint:
    """One track, for as long as it stayed on the carrier.

    Attributes:
        ticks: Counted from the first frame.
        measured: (len(ticks), COLUMNS)
    """

    ticks: range
    measured: np.ndarray


@dataclass(frozen=True)
class Take:
    """Stints that share one clock offset, and the phone's samples on about the same clock."""

    stints: list[Stint]
    imu: ImuSamples

    @property
    def seconds(self) -> float:
        return sum(len(stint.ticks) for stint in self.stints) / TICK_RATE_HZ


@dataclass
class _Following:
    track_id: int
    size: tuple[int, int]
    t: list[float] = field(default_factory=list)
    records: list[np.ndarray] = field(default_factory=list)


class TakeCutter:
    """Fed every step of a run. `number` is the phone's place in the truth."""

    def __init__(self, truth: Truth, number: int, phone: str) -> None:
        self._truth, self._number, self._phone = truth, number, phone
        self._following: _Following | None = None
        self._stints: list[Stint] = []
        self._rows = [np.empty((0, 7))]
        self._offsets_s: list[float] = []

    def add(self, step: Step) -> None:
        origin_s = step.localization.t - step.t
        self._rows += [s.shifted(-origin_s).rows for name, s in step.heard if name == self._phone]
        self._offsets_s.append(step.rough_offsets_s[self._phone])
        track_id, people = self._carrier(step), step.localization.people
        if (following := self._following) and (
            (following.track_id, following.size) != (track_id, step.frame.size)
            or step.t - following.t[-1] > MAX_FRAME_GAP_S
            or step.t // MAX_TAKE_S != following.t[-1] // MAX_TAKE_S
        ):
            self._end_stint()
        if track_id is not None and track_id in people["track_id"]:
            self._following = self._following or _Following(track_id, step.frame.size)
            self._following.t.append(step.t)
            self._following.records.append(people[people["track_id"] == track_id])

    def takes(self) -> list[Take]:
        self._end_stint()
        imu = ImuSamples.from_rows(np.vstack(self._rows)).shifted(
            -float(np.median(self._offsets_s))
        )
        imu = imu[np.unique(imu.t, return_index=True)[1]]
        parts: dict[int, list[Stint]] = {}
        for stint in self._stints:
            parts.setdefault(int(stint.ticks.start / TICK_RATE_HZ // MAX_TAKE_S), []).append(stint)
        return [
            Take(stints, imu[np.abs(imu.t / MAX_TAKE_S - part - 0.5) < 1.1])
            for part, stints in parts.items()
        ]

    def _carrier(self, step: Step) -> int | None:
        """The carrier's track. It is kept through frames without labels, and brief doubt."""
        followed = self._following.track_id if self._following else None
        carrier, labelled = self._truth.carrier(self._number, step.t), self._truth.people(step)
        people = step.localization.people
        if carrier is None:
            return None
        if not len(labelled.frames) or not len(people):
            return followed
        overlap = box_iou(people["box"], labelled.boxes)
        on_carrier = (overlap * (labelled.track_ids == carrier)).max(axis=1)
        if (on_carrier[people["track_id"] == followed] > SURE_IOU / 2).any():
            return followed
        best = on_carrier.argmax()
        sure = on_carrier[best] > SURE_IOU and on_carrier[best] == overlap[best].max()
        return int(people["track_id"][best]) if sure else None

    def _end_stint(self) -> None:
        following, self._following = self._following, None
        if following is None or following.t[-1] - following.t[0] < MIN_STINT_S:
            return
        t = np.array(following.t)
        ticks = range(int(np.ceil(t[0] * TICK_RATE_HZ)), int(t[-1] * TICK_RATE_HZ))
        measured = tick_measurements(np.array(following.records[1:]), t, following.size, ticks)
        self._stints.append(Stint(ticks, measured[:, 0]))
