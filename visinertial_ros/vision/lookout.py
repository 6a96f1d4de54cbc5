"""When the detector runs: a few times a second, and early if the coming frames are known."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from visinertial_ros.vision.appearance import appearances
from visinertial_ros.vision.detections import Detections, Detector
from visinertial_ros.vision.frame import Frame

MAX_PEOPLE = 50  # the nearest are kept
TOLERANCE_S = 0.01  # keeps a rate that divides the frame rate from slipping by a frame


class Look(NamedTuple):
    """The people in one frame, and the colours that each wears."""

    detections: Detections
    appearances: np.ndarray


class Lookout:
    """Looks for people in the frames that are due.

    Attributes:
        looked_t: The time of the last frame that had detections.
    """

    def __init__(self, detector: Detector | None, rate_hz: float) -> None:
        self._detector, self._period_s = detector, 1 / rate_hz
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="detector")
        self._early: tuple[Frame, Future[Look]] | None = None
        self.looked_t = -np.inf

    def expect(self, coming: Iterable[Frame]) -> None:
        """Start on the first frame that is due, while the caller tracks those before it."""
        frame = next(filter(self._is_due, coming), None)
        if self._detector and frame and not (self._early and self._early[0] is frame):
            self._early = frame, self._thread.submit(_look, frame, self._detector)

    def look(self, frame: Frame, detections: Detections | None) -> Look | None:
        """None unless the frame is due. `detections`, if given, replace the detector's."""
        if not self._is_due(frame):
            return None
        early, self._early = self._early, None
        # Also a wrong guess is waited for: a detector serves one frame at a time.
        look = early[1].result() if early else None
        if detections is not None:
            look = _look(frame, lambda _: detections)
        elif self._detector and not (early and early[0].gray is frame.gray):
            look = _look(frame, self._detector)
        if look:
            self.looked_t = frame.t
        return look

    def _is_due(self, frame: Frame) -> bool:
        return frame.t - self.looked_t > self._period_s - TOLERANCE_S


def _look(frame: Frame, detector: Detector) -> Look:
    frame = replace(frame, colour=cache(frame.colour))  # one conversion serves both
    detections = detector(frame).within(frame.size, MAX_PEOPLE)
    return Look(detections, appearances(frame, detections.boxes))
