"""The core: frames and IMU samples in, "this person, here" out. The node and `locate` share it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.match import Match
from visinertial_ros.matching.matcher import Matcher
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.detections import Detections
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.position import pelvis_position_m
from visinertial_ros.vision.tracker import PeopleTracker
from visinertial_ros.vision.yolo import YoloDetector
from visinertial_ros.vision.yolo_files import find_weights

LATE_FRAME_S = 1.0  # a frame older than the last by more is not late: the clock went back


@dataclass(frozen=True)
class Localization:
    """The answer for one frame.

    Attributes:
        people: `SIGHTING` records of everybody in view.
        positions_m: Their pelvises in the camera's optical frame, by track id.
        matches: By phone.
    """

    t: float
    people: np.ndarray
    positions_m: dict[int, np.ndarray]
    matches: dict[str, Match]

    def box(self, track_id: int) -> np.ndarray:
        """x1, y1, x2, y2 in the frame's pixels."""
        return self.people["box"][self.people["track_id"] == track_id][0]


class Localizer:
    """Finds the carrier of each phone. Feed it samples and frames in the order they arrive.

    Attributes:
        camera: Set it if the camera is calibrated; otherwise the settings' field of view is used.
    """

    def __init__(self, settings: LocalizerSettings | None = None) -> None:
        self.settings = settings = settings or LocalizerSettings()
        self.camera: Camera | None = None
        network = MatchingNetwork.load(Path(settings.model) if settings.model else None)
        self._matcher = Matcher(network, lock_probability=settings.lock_probability)
        detector = None
        if not settings.outside_detections:
            weights = find_weights(settings.detector)
            detector = YoloDetector(
                weights, size_px=settings.detector_size_px, device=settings.device
            )
        self._tracker = PeopleTracker(detector, settings.detection_rate_hz)
        self._t = -np.inf

    def add_phone(
        self, phone: str, *, offset_s: float | None = None, max_offset_s: float | None = None
    ) -> None:
        """Start looking for a phone's carrier, afresh if the name is in use.

        Args:
            offset_s: The phone's clock minus the camera's, roughly. Without it, samples are
                taken to arrive within about a second of the frames they go with.
            max_offset_s: How wrong that may be, if not as the settings say.
        """
        reach_s = self.settings.max_offset_s if max_offset_s is None else max_offset_s
        self._matcher.add_phone(phone, max_offset_s=reach_s, epoch_s=offset_s)

    def add_imu(self, phone: str, samples: ImuSamples) -> None:
        """One sample or many, at most two minutes ahead of the frames."""
        self._matcher.add_imu(phone, samples)

    def add_frame(self, frame: Frame, detections: Detections | None = None) -> Localization | None:
        """None for a frame that is late or repeated. `detections` replace the detector's."""
        if -LATE_FRAME_S < frame.t - self._t <= 0:
            return None
        self._t = frame.t
        sightings = self._tracker.update(frame, detections)
        people = sightings.in_view
        camera = self.camera or Camera.from_field_of_view(
            frame.size, self.settings.field_of_view_deg
        )
        positions_m = {int(p["track_id"]): pelvis_position_m(p, camera) for p in people}
        return Localization(frame.t, people, positions_m, self._matcher.update(sightings))

    def release(self, phone: str) -> None:
        """Forget who carries this phone."""
        self._matcher.release(phone)
