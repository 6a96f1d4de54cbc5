"""Detections from another node, which come after their image has been tracked."""

from collections import deque

import numpy as np

from visinertial_ros.vision.detections import Detections, box_iou

MAX_DELAY_S = 1.0
SAME_STAMP_S = 0.002
SAME_PERSON_IOU = 0.3
KEPT_FRAMES = 128  # over `MAX_DELAY_S` at any frame rate


class LateDetections:
    """Moves detections as far as their people have moved since, so that no frame need wait.

    Attributes:
        problem: Why the latest could not be used, if so.
    """

    def __init__(self) -> None:
        self.problem: str | None = None
        self._waiting: deque[tuple[float, Detections]] = deque(maxlen=KEPT_FRAMES)
        self._frames: deque[tuple[float, np.ndarray]] = deque(maxlen=KEPT_FRAMES)

    def add(self, stamp_s: float, detections: Detections) -> None:
        self._waiting.append((stamp_s, detections))

    def remember(self, stamp_s: float, people: np.ndarray) -> None:
        """Note the `SIGHTING` records of a frame."""
        self._frames.append((stamp_s, people))

    def take(self, stamp_s: float) -> Detections | None:
        """The newest detections up to this frame, as they would be in it."""
        newest = None
        while self._waiting and not SAME_STAMP_S < self._waiting[0][0] - stamp_s < MAX_DELAY_S:
            newest = self._waiting.popleft()
        if newest is None:
            return None
        detected_s, detections = newest
        if abs(delay_s := stamp_s - detected_s) >= MAX_DELAY_S:
            self.problem = (
                f"Detections are stamped {delay_s:+.1f} s from the images. They must carry their "
                f"image's stamp, and come within {MAX_DELAY_S:g} s of it."
            )
            return None
        self.problem = None
        return self._moved(detections, detected_s, stamp_s)

    def _moved(self, detections: Detections, from_s: float, to_s: float) -> Detections:
        if to_s - from_s < SAME_STAMP_S or not self._frames:
            return detections
        _, then = min(reversed(self._frames), key=lambda frame: abs(frame[0] - from_s))
        last_s, last = self._frames[-1]
        _, was, now = np.intersect1d(then["track_id"], last["track_id"], return_indices=True)
        if not len(was):
            return detections
        then, last = then[was], last[now]
        moved_px = (last["box"] - then["box"]).reshape(-1, 2, 2).mean(axis=1)
        moved_px += last["torso_flow_pxps"] * np.clip(to_s - last_s, 0, MAX_DELAY_S)
        overlap = box_iou(detections.boxes, then["box"])
        shift_px = (
            moved_px[overlap.argmax(axis=1)] * (overlap.max(axis=1) > SAME_PERSON_IOU)[:, None]
        )
        keypoints = detections.keypoints.copy()
        keypoints[..., :2] += shift_px[:, None]
        return Detections(detections.boxes + np.tile(shift_px, 2), detections.scores, keypoints)
