"""Judges a run's locks by where the true carriers are."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.offline.replay import Step
from visinertial_ros.recordings.labels_file import Span
from visinertial_ros.recordings.mot_file import Boxes
from visinertial_ros.vision.detections import box_iou

SAME_PERSON_IOU = 0.3
PROMPT_S = 5.0
LOCKED_TIME, WRONG_TIME = "share of time in view locked", "seconds of wrong lock"
SURPLUS_SHARE = 0.02  # by which labels may outlast the frames: decoders differ on the last few


@dataclass(frozen=True)
class Truth:
    """Who is where, and who carries what.

    Attributes:
        boxes: Everybody's, with a score of 0 for those who are hidden. If None, whoever is
            alone in view is track 0.
        spans: For each phone, the tracks that carry it.
    """

    boxes: Boxes | None
    spans: list[list[Span]]

    @classmethod
    def of_one_walker(cls) -> "Truth":
        return cls(None, [[Span(0)]])

    def people(self, step: Step) -> Boxes:
        """Empty for a frame that has no labels."""
        if self.boxes is not None:
            return self.boxes.in_frame(step.index)
        boxes = step.localization.people["box"]
        rows = [(step.index, 0, *box, 1) for box in boxes if len(boxes) == 1]
        return Boxes.from_rows(np.reshape(rows, (-1, 7)))

    def carrier(self, phone: int, t: float) -> int | None:
        spans = self.spans[phone]
        return next((span.track for span in spans if span.from_s <= t < span.until_s), None)


@dataclass
class PhoneScore:
    """All in seconds.

    Attributes:
        to_lock_s: From the carrier's first appearance to the first right lock, if there was one.
        in_view_s: For how long the carrier could be seen.
        right_s: For how much of that they were locked on.
        wrong_s: For how long the lock was on anybody else.
    """

    to_lock_s: float | None = None
    in_view_s: float = 0.0
    right_s: float = 0.0
    wrong_s: float = 0.0


class Judge:
    """Fed every step of a run. `phones` are in the order of the truth's spans."""

    def __init__(self, truth: Truth, phones: Sequence[str]) -> None:
        self._truth, self._scores = truth, {phone: PhoneScore() for phone in phones}
        self._appeared_s: dict[str, float] = {}
        self._index, self._judged_s = 0, 0.0

    def add(self, step: Step) -> None:
        self._index, people = step.index, self._truth.people(step)
        if not len(people.frames):
            return
        # Where only some frames are labelled, each stands for those before it, up to a second.
        span_s, self._judged_s = min(step.t - self._judged_s, 1.0), step.t
        for number, (phone, score) in enumerate(self._scores.items()):
            carrier = self._truth.carrier(number, step.t)
            locked = step.localization.matches[phone].track_id
            right = (
                None if locked is None else is_right(step.localization.box(locked), people, carrier)
            )
            score.wrong_s += span_s * (right is False)
            if people.scores[people.track_ids == carrier].any():
                appeared_s = self._appeared_s.setdefault(phone, step.t)
                score.in_view_s += span_s
                score.right_s += span_s * bool(right)
                if right and score.to_lock_s is None:
                    score.to_lock_s = step.t - appeared_s

    def scores(self) -> dict[str, PhoneScore]:
        """Raises `InputError` if the labels turn out to be of another recording."""
        boxes = self._truth.boxes
        if boxes is not None and boxes.frames[-1] > self._index * (1 + SURPLUS_SHARE) + 2:
            raise InputError(
                f"The boxes go on to frame {boxes.frames[-1] + 1}, but the recording has "
                f"{self._index + 1} frames: they are of another recording or frame rate."
            )
        return self._scores


def is_right(box: np.ndarray, people: Boxes, carrier: int | None) -> bool | None:
    """Whether a box is on the carrier. None if it is on nobody while the carrier has no box."""
    on = box_iou(box[None], people.boxes)[0] > SAME_PERSON_IOU
    is_carrier = people.track_ids == carrier
    if carrier is not None and not is_carrier.any() and not on.any():
        return None
    return bool(on[is_carrier].any())


def totals(scores: Sequence[PhoneScore]) -> dict[str, float | None]:
    """Over many phones. A share is None if no carrier was in view."""
    seen = [score for score in scores if score.in_view_s]
    waits_s = np.array([np.inf if score.to_lock_s is None else score.to_lock_s for score in seen])
    in_view_s, right_s = sum(s.in_view_s for s in seen), sum(s.right_s for s in seen)
    return {
        "phones": len(scores),
        "share locked": float(np.isfinite(waits_s).mean()) if seen else None,
        f"share locked within {PROMPT_S:g} s": float((waits_s <= PROMPT_S).mean())
        if seen
        else None,
        LOCKED_TIME: right_s / in_view_s if seen else None,
        "phones with a wrong lock": sum(score.wrong_s > 0 for score in scores),
        WRONG_TIME: sum(score.wrong_s for score in scores),
    }


def simulated_truth(path: Path) -> tuple[list[str], Truth]:
    """The phones and the truth of a `truth.jsonl` from `visinertial simulate`."""
    tracks: dict[str, int] = {}
    try:
        with path.open("rb") as file:
            rows = [
                (
                    frame["frame"],
                    tracks.setdefault(person["phone"], len(tracks)),
                    *person["box"],
                    person["in_sight"] > 0.5,
                )
                for frame in map(json.loads, file)
                for person in frame["people"]
            ]
        boxes = Boxes.from_rows(np.array(rows, float))
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not as `visinertial simulate` wrote it: {error!r}") from error
    return list(tracks), Truth(boxes, [[Span(track)] for track in tracks.values()])


def share_on_carrier(results: Path, truth: Path) -> float:
    """The share of locked frames whose box is on the true carrier; 0 if none locked."""
    phones, known = simulated_truth(truth)
    assert known.boxes is not None
    right = [
        is_right(np.array(r["box"]), known.boxes.in_frame(r["frame"]), phones.index(r["phone"]))
        for r in map(json.loads, results.read_text("utf-8").splitlines())
        if r["box"]
    ]
    return right.count(True) / len(right) if right else 0.0
