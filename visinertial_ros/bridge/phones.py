"""Which phone has which name, and what each is told."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from visinertial_ros.bridge.protocol import Sensor, Upload
from visinertial_ros.bridge.session import Session
from visinertial_ros.bridge.settings import BridgeSettings
from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples

STATUS_STALE_S = 2.0  # two of the localizer's slowest reports
HANDOVER_S = 1.0  # a status this soon after a phone's first sample may be about the one before
REMEMBERED_SESSIONS = 256


class Refused(InputError):
    """This session cannot have a name; its user has to start again."""


class Paused(InputError):
    """The bridge takes nothing for now; the phone may keep trying."""


@dataclass(frozen=True)
class Batch:
    """Samples to publish, stamped with the robot's clock."""

    phone: str
    frame_id: str
    samples: ImuSamples
    has_gyroscope: bool


@dataclass(frozen=True)
class Feedback:
    """What a phone's user is told.

    Attributes:
        state: The localizer's; or `problem`, `starting`, or `unheard` if it has gone quiet.
    """

    phone: str
    state: str
    advice: str = ""


@dataclass(frozen=True)
class PhoneReport:
    """How the phone that has a name is doing."""

    frame_id: str
    silent_s: float
    rate_hz: float
    has_gyroscope: bool
    clock_jumps: int
    problem: str


@dataclass
class _Slot:
    name: str
    session: Session | None = None
    status: Feedback | None = None
    status_s: float = -math.inf

    @property
    def heard_s(self) -> float:
        return self.session.heard_s if self.session else -math.inf


class Phones:
    """Gives each phone a name of its own, for as long as it keeps sending. Thread-safe."""

    def __init__(
        self,
        settings: BridgeSettings,
        publish: Callable[[Batch], None],
        robot_time_s: Callable[[], float],
        monotonic_s: Callable[[], float] = time.monotonic,
        listening: Callable[[], bool] = lambda: True,
    ) -> None:
        self._listening = listening
        self._settings = settings
        self._publish = publish
        self._robot_time_s = robot_time_s
        self._monotonic_s = monotonic_s
        self._slots = {name: _Slot(name) for name in settings.phones}
        self._ended: deque[tuple[str, str]] = deque(maxlen=REMEMBERED_SESSIONS)
        self._lock = threading.Lock()

    def receive(self, upload: Upload) -> Feedback:
        """Publish an upload's samples under its phone's name."""
        if not self._listening():
            raise Paused("The robot is not listening to phones at the moment.")
        if not upload.readings:
            raise InputError(upload.hints.no_gravity)
        with self._lock:
            now_s = self._monotonic_s()
            slot = self._slot_for(upload, now_s)
            session = self._session_in(slot, upload, now_s)
            samples = session.receive(upload, now_s, self._robot_time_s())
            if len(samples):
                has_gyroscope = session.assembler.has(Sensor.GYROSCOPE)
                self._publish(Batch(slot.name, session.frame_id, samples, has_gyroscope))
            return _feedback(slot, session, now_s)

    def leave(self, upload: Upload) -> None:
        """End the upload's session and free its name at once."""
        with self._lock:
            self._ended.append((upload.device, upload.session))
            for slot in self._slots.values():
                if slot.session and (slot.session.device, slot.session.id) == self._ended[-1]:
                    slot.session = None

    def reset(self) -> None:
        """Free every name."""
        with self._lock:
            self._slots = {name: _Slot(name) for name in self._slots}

    def tell(self, status: Feedback) -> None:
        """Take the localizer's latest word on a phone."""
        with self._lock:
            slot = self._slots[status.phone]
            slot.status, slot.status_s = status, self._monotonic_s()

    def report(self, name: str) -> PhoneReport | None:
        """None while no phone has this name."""
        with self._lock:
            if (session := self._slots[name].session) is None:
                return None
            return PhoneReport(
                frame_id=session.frame_id,
                silent_s=self._monotonic_s() - session.heard_s,
                rate_hz=session.rate_hz,
                has_gyroscope=session.assembler.has(Sensor.GYROSCOPE),
                clock_jumps=session.clock.jumps,
                problem=session.problem,
            )

    def _slot_for(self, upload: Upload, now_s: float) -> _Slot:
        if (upload.device, upload.session) in self._ended:
            raise Refused("This phone has stopped sharing here, or has started again elsewhere.")
        for slot in self._slots.values():
            if slot.session and slot.session.device == upload.device:
                return slot
        slot = min(self._slots.values(), key=lambda slot: slot.heard_s)
        if now_s - slot.heard_s < self._settings.hold_s:
            raise Refused("The robot is busy with another phone. Try again when that has stopped.")
        return slot

    def _session_in(self, slot: _Slot, upload: Upload, now_s: float) -> Session:
        if slot.session and slot.session.device == upload.device:
            if slot.session.id == upload.session:
                return slot.session
            # Otherwise an old tab and a new one would take the name from each other in turn.
            self._ended.append((slot.session.device, slot.session.id))
        slot.session = Session(upload, now_s, self._settings.max_rate_hz)
        return slot.session


def _feedback(slot: _Slot, session: Session, now_s: float) -> Feedback:
    if session.problem:
        return Feedback(slot.name, "problem", session.problem)
    if session.first_sample_s is None:
        return Feedback(slot.name, "starting")
    trusted_from_s = session.first_sample_s + HANDOVER_S
    if slot.status and slot.status_s > max(trusted_from_s, now_s - STATUS_STALE_S):
        return slot.status
    return Feedback(slot.name, "unheard" if now_s > trusted_from_s + STATUS_STALE_S else "starting")
