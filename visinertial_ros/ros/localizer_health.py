"""What the localizer tells /diagnostics: the worst thing first, and what to do about it."""

import time
from collections import deque
from collections.abc import Iterator

import numpy as np
from rclpy.node import Node

from visinertial_ros.localizer import Localization, Localizer, Phone
from visinertial_ros.matching.match import Match, State
from visinertial_ros.ros.diagnostics import ERROR, OK, WARN, Status
from visinertial_ros.ros.localizer_inputs import Inputs
from visinertial_ros.ros.messages import now_s
from visinertial_ros.ros.worker import Worker

MIN_FRAME_RATE_HZ = 8.0  # cameras that are set to 10 deliver a little less
KEPT_FRAMES = 90
STALE_S = 1.0
RESTLESS_CHANGES = 3  # of a phone's frame_id between two reports

Finding = tuple[bytes, str]


class Health:
    """Told of each result by the worker, and asked for a `Status` by the executor."""

    def __init__(self, node: Node, localizer: Localizer, worker: Worker) -> None:
        self._node, self._localizer, self._worker = node, localizer, worker
        self._latest: Localization | None = None
        self._frames: deque[tuple[float, float]] = deque(maxlen=KEPT_FRAMES)  # time, latency
        self._latest_at_s = -np.inf
        self._frame_count = 0
        self._device_changes: dict[str, int] = {}

    @property
    def blind(self) -> bool:
        return time.monotonic() - self._latest_at_s > STALE_S

    def note(self, result: Localization, arrived_at_s: float) -> None:
        self._latest, self._latest_at_s = result, time.monotonic()
        self._frames.append((result.t, self._latest_at_s - arrived_at_s))
        self._frame_count += 1

    def status(self, inputs: Inputs) -> Status:
        findings = [*self._camera_findings(inputs)]
        findings += [(WARN, text) for watch in inputs.watches if (text := watch.silence())]
        for name, phone in self._localizer.phones.items():
            findings += self._phone_findings(name, phone)
        findings += [(WARN, problem) for problem in self._localizer.problems]
        if self._latest and not self.blind:
            findings += [_progress(name, match) for name, match in self._latest.matches.items()]
        findings.sort(key=lambda finding: finding[0], reverse=True)
        level = findings[0][0] if findings else OK
        message = " ".join(text for _, text in findings) or "Starting on the first images."
        return Status(level, message, self._values())

    def _camera_findings(self, inputs: Inputs) -> Iterator[Finding]:
        if now_s(self._node) == 0:
            yield WARN, "use_sim_time is set, but nothing has come on /clock."
        for kind, problem in inputs.unreadable.copy().items():
            yield ERROR, f"The {kind} topic cannot be read: {problem}."
        if silence := inputs.images.silence():
            yield WARN, silence
        elif 0 < (rate_hz := self._frame_rate_hz()) < MIN_FRAME_RATE_HZ:
            cure = "Raise the camera's rate, or lower its resolution or detector_size_px."
            if inputs.images.best_effort:
                cure += " Best effort loses large images: publish them reliably or compressed."
            yield WARN, f"{rate_hz:.1f} images a second are tracked, and 10 are needed. {cure}"

    def _phone_findings(self, name: str, phone: Phone) -> Iterator[Finding]:
        devices, topic = phone.devices, f"{name}/imu"
        if phone.feed.problem:
            yield ERROR, f"Samples on {topic} are refused: {phone.feed.problem}."
        if devices.changes - self._device_changes.get(name, 0) >= RESTLESS_CHANGES:
            yield ERROR, f"The frame_id on {topic} keeps changing: keep one for each phone."
        self._device_changes[name] = devices.changes
        if devices.rival is not None:
            both = f"{devices.current!r} and {devices.rival!r}"
            yield WARN, f"{topic} mixes {both}; the latter is ignored. Give each phone a topic."
        if phone.feed.clock.stuck:
            yield WARN, f"Stamps on {topic} are zero or stuck, so arrival times are used."

    def _frame_rate_hz(self) -> float:
        """By the images' own clock, so a bag may be played at any pace. 0 until it is known."""
        steps_s = np.diff([t for t, _ in self._frames.copy()][-16:])
        return 1 / float(np.median(abs(steps_s))) if len(steps_s) >= 5 else 0.0

    def _values(self) -> dict[str, object]:
        latest, localizer = self._latest, self._localizer
        latencies_s = [latency_s for _, latency_s in self._frames.copy()] or [0.0]
        values: dict[str, object] = {
            "frames": self._frame_count,
            "dropped_frames": self._worker.dropped["image"],
            "frame_rate_hz": round(self._frame_rate_hz(), 1),
            "latency_p95_ms": round(1000 * np.percentile(latencies_s, 95), 1),
            "calibration": "camera_info" if localizer.calibrated else "field_of_view_deg",
        }
        if latest:
            values["people"] = len(latest.people)
            values["frame_id"] = latest.viewpoint.frame_id
            values["range_from"] = ", ".join(sorted({p.source for p in latest.places.values()}))
        for name, phone in localizer.phones.items():
            values[f"{name}/samples"] = phone.feed.samples
            values[f"{name}/invalid_samples"] = phone.feed.invalid_samples
            values[f"{name}/rate_hz"] = round(phone.feed.rate_hz)
            values[f"{name}/stride_scale"] = round(phone.predictor.stride.scale, 2)
        return values


def _progress(name: str, match: Match) -> Finding:
    if match.state is State.LOCKED:
        return OK, f"{name}: locked on track {match.track_id}."
    return WARN, f"{name}: {match.state.value}. {match.advice}"
