"""`result.jsonl` and the summary of a run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from visinertial_ros.localizer import Localization
from visinertial_ros.matching.match import Match, State

FORMAT = 1


def result_records(localization: Localization, frame: int, t: float) -> Iterator[dict[str, Any]]:
    """One record per phone. `t` counts from the first frame."""
    boxes = {
        int(person["track_id"]): person["box"].astype(float).round(1).tolist()
        for person in localization.people
    }
    for phone, match in localization.matches.items():
        carrier = match.track_id
        yield {
            "format": FORMAT,
            "frame": frame,
            "t": round(t, 4),
            "phone": phone,
            "state": match.state.value,
            "track_id": carrier,
            "probability": round(match.probability, 4),
            "box": None if carrier is None else boxes[carrier],
            "position_m": (
                None if carrier is None else localization.positions_m[carrier].round(3).tolist()
            ),
            "offset_s": None if match.offset_s is None else round(match.offset_s, 3),
            "advice": match.advice,
            "people": [
                {
                    "track_id": key,
                    "probability": round(match.probabilities.get(key, 0), 4),
                    "box": box,
                }
                for key, box in boxes.items()
            ],
        }


@dataclass
class PhoneSummary:
    """What happened to one phone over a run.

    Attributes:
        first_lock_s: From the first frame; None if it never locked.
        frames: How many frames were spent in each state.
        tracks: How many locked frames went to each track.
        advice: How many frames got each piece of advice.
    """

    first_lock_s: float | None = None
    offset_s: float | None = None
    frames: Counter[State] = field(default_factory=Counter)
    tracks: Counter[int] = field(default_factory=Counter)
    advice: Counter[str] = field(default_factory=Counter)

    def add(self, match: Match, t: float) -> None:
        self.frames[match.state] += 1
        if match.track_id is None:
            self.advice[match.advice] += 1
            return
        self.tracks[match.track_id] += 1
        self.offset_s = match.offset_s
        if self.first_lock_s is None:
            self.first_lock_s = t

    def __str__(self) -> str:
        if self.first_lock_s is None:
            return f"no lock. {max(self.advice, key=self.advice.__getitem__, default='')}"
        tracks = ", ".join(f"#{track_id}" for track_id in self.tracks)
        return (
            f"locked after {self.first_lock_s:.1f} s, on {tracks}, for "
            f"{self.frames[State.LOCKED] / self.frames.total():.0%} of the frames; "
            f"clock offset {self.offset_s:+.2f} s."
        )
