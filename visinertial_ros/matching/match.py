"""The answer for one phone, and how a belief becomes it."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

HOLD_PROBABILITY = 0.9  # a lock outlasts a few bad frames, but not a real rival
RIVAL_PROBABILITY = 0.1


class State(str, Enum):
    LOCKED = "locked"
    SEARCHING = "searching"
    AMBIGUOUS = "ambiguous"
    LOST = "lost"
    NO_IMU = "no_imu"


@dataclass(frozen=True)
class Match:
    """Who carries one phone.

    Attributes:
        track_id: The carrier's; None unless locked.
        probability: That the most likely person in view is the carrier.
        probabilities: The same for everybody in view, by track id.
        offset_s: The phone's clock minus the camera's; None until a lock has shown it.
        advice: What would help, in words for the person with the phone.
    """

    state: State
    track_id: int | None = None
    probability: float = 0.0
    probabilities: dict[int, float] = field(default_factory=dict)
    offset_s: float | None = None
    advice: str = ""


NO_IMU = Match(State.NO_IMU, advice="The robot is not hearing the phone.")


class Lock:
    """Turns probabilities into states. Taking a lock needs more certainty than keeping it."""

    def __init__(self, lock_probability: float) -> None:
        self._lock_probability = lock_probability
        self._track_id: int | None = None  # of the latest lock, also after it was lost
        self._held = False
        self._offset_s: float | None = None

    def decide(self, in_view: dict[int, float], offset_s: float, *, phone_still: bool) -> Match:
        """`in_view` has the probability of each person who can be seen now."""
        best = max(in_view, key=in_view.__getitem__, default=None)
        first, second = [*sorted(in_view.values(), reverse=True), 0.0, 0.0][:2]
        # Somebody who reappears proves again who they are, unless a still phone leaves no way to.
        keeps = best == self._track_id and (self._held or phone_still)
        self._held = first >= (HOLD_PROBABILITY if keeps else self._lock_probability)
        if self._held:
            self._track_id, self._offset_s = best, offset_s
            return Match(State.LOCKED, best, first, in_view, offset_s)
        state = State.SEARCHING if self._track_id is None else State.LOST
        if not in_view:
            advice = "Nobody is in view: step in front of the robot."
        elif phone_still:
            state, advice = State.AMBIGUOUS, "The phone is still: walk a few steps, or wave it."
        elif second > RIVAL_PROBABILITY and np.isclose(sum(in_view.values()), 1, atol=0.02):
            state, advice = State.AMBIGUOUS, "Somebody moves just like you: stop, turn or wave."
        else:
            advice = "Keep moving where the robot can see you; a turn or a stop helps."
        return Match(state, None, first, in_view, self._offset_s, advice)

    def interrupt(self) -> None:
        self._held = False
