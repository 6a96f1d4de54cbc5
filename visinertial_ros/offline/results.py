"""`result.jsonl` and the summary of a run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from visinertial_ros.localizer import Localization
from visinertial_ros.matching.match import Match, State

FORMAT = 1
NAMED_CARRIERS = 5
ENOUGH_S = 4.0  # in view for less, even a clear match is seldom locked


def result_records(localization: Localization, frame: int, t: float) -> Iterator[dict[str, Any]]:
    """One record per phone. `t` counts from the first frame."""
    boxes = {
        int(person["track_id"]): person["box"].astype(float).round(1).tolist()
        for person in localization.people
    }
    in_world = localization.viewpoint.fixed
    for phone, match in localization.matches.items():
        carrier = match.track_id
        place = None if carrier is None else localization.places[carrier]
        yield {
            "format": FORMAT,
            "frame": frame,
            "t": round(t, 4),
            "phone": phone,
            "state": match.state.value,
            "track_id": carrier,
            "probability": round(match.probability, 4),
            "box": None if carrier is None else boxes[carrier],
            "position_m": place and localization.viewpoint.optical_m(place).round(3).tolist(),
            "world_m": place.position_m.round(3).tolist() if place and in_world else None,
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
        offset_s: The phone's clock minus the camera's, at the last locked frame.
        frames: How many frames were spent in each state.
        tracks: How many locked frames went to each track.
        advice: How many frames got each piece of advice.
        compared_s: For how long the phone was heard while somebody was in view.
    """

    first_lock_s: float | None = None
    offset_s: float | None = None
    frames: Counter[State] = field(default_factory=Counter)
    tracks: Counter[int] = field(default_factory=Counter)
    advice: Counter[str] = field(default_factory=Counter)
    compared_s: float = 0.0
    duration_s: float = 0.0

    def add(self, match: Match, t: float) -> None:
        self.frames[match.state] += 1
        self.compared_s += (t - self.duration_s) * bool(match.probabilities)
        self.duration_s = t
        if match.track_id is None:
            self.advice[match.advice] += 1
            return
        self.tracks[match.track_id] += 1
        self.offset_s = match.offset_s
        if self.first_lock_s is None:
            self.first_lock_s = t

    @property
    def locked_share(self) -> float:
        return self.frames[State.LOCKED] / self.frames.total()

    @property
    def offset_text(self) -> str:
        """Adding zero turns -0.00 into +0.00."""
        return "unknown" if self.offset_s is None else f"{round(self.offset_s, 2) + 0.0:+.2f} s"

    @property
    def carriers(self) -> str:
        """The tracks that were locked on, longest first."""
        named = ", ".join(f"#{key}" for key, _ in self.tracks.most_common(NAMED_CARRIERS))
        others = len(self.tracks) - NAMED_CARRIERS
        return f"{named} and {others} more" if others > 0 else named

    @property
    def why_no_lock(self) -> str:
        """What most stood in the way."""
        shares = {state: self.frames[state] / self.frames.total() for state in State}
        if shares[State.NO_IMU] > 0.5:
            return (
                f"The phone has no samples for {shares[State.NO_IMU]:.0%} of the frames: "
                "check that it was recording at the same time."
            )
        if self.compared_s < ENOUGH_S:
            return (
                f"Somebody was in view for only {self.compared_s:.1f} s while the phone was "
                "heard: a lock takes several steps."
            )
        if shares[State.AMBIGUOUS] > 0.5:
            return self.advice.most_common(1)[0][0]
        return (
            "Nobody moved enough like the phone: its carrier was out of view or hidden, or the "
            "two clocks are further apart than was searched."
        )

    def __str__(self) -> str:
        if self.first_lock_s is None:
            return f"no lock. {self.why_no_lock}"
        return (
            f"locked after {self.first_lock_s:.1f} s, on {self.carriers}, for "
            f"{self.locked_share:.0%} of the frames; clock offset {self.offset_text}."
        )
