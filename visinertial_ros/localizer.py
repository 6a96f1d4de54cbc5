"""The core: frames and IMU samples in, "this person, here" out. The node and `locate` share it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.intake.devices import Devices
from visinertial_ros.intake.late_detections import LateDetections
from visinertial_ros.intake.phone_feed import PhoneFeed
from visinertial_ros.intake.stamps import FrameClock
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.match import NO_IMU, Match
from visinertial_ros.matching.matcher import Matcher
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.positioning.depth import DepthImage, DepthImages
from visinertial_ros.positioning.place import Place
from visinertial_ros.positioning.places import Places
from visinertial_ros.positioning.prediction import Predictor, plausibility
from visinertial_ros.positioning.transforms import Transform
from visinertial_ros.positioning.viewpoint import Viewpoint, Viewpoints
from visinertial_ros.published.matcher import PublishedMatcher
from visinertial_ros.published.network import PublishedNetwork
from visinertial_ros.threads import use_one_thread_per_library
from visinertial_ros.vision.camera import Camera, Intrinsics
from visinertial_ros.vision.detections import Detections
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.sightings import Sightings
from visinertial_ros.vision.tracker import PeopleTracker
from visinertial_ros.vision.yolo import YoloDetector
from visinertial_ros.vision.yolo_files import find_weights

LATE_FRAME_S = 1.0  # a frame older than the last by more is not late: the clock went back
UNNAMED_CAMERA_FRAME = "camera_optical_frame"


@dataclass(frozen=True)
class Localization:
    """The answer for one frame.

    Attributes:
        t: The frame's stamp, or its arrival if stamps are stuck.
        people: `SIGHTING` records of everybody in view.
        matches: By phone.
        places: By track id. `viewpoint.pose` turns one into what is published.
        predictions: By phone, for carriers who were locked and are not now.
    """

    t: float
    people: np.ndarray
    matches: dict[str, Match]
    places: dict[int, Place]
    predictions: dict[str, Place]
    viewpoint: Viewpoint

    @property
    def positions_m(self) -> dict[int, np.ndarray]:
        """Pelvises in the camera's optical frame, by track id."""
        return {key: self.viewpoint.optical_m(place) for key, place in self.places.items()}

    def box(self, track_id: int) -> np.ndarray:
        """x1, y1, x2, y2 in the frame's pixels."""
        return self.people["box"][self.people["track_id"] == track_id][0]


@dataclass
class Phone:
    """What is kept for one phone beside its match."""

    offset_s: float | None
    max_offset_s: float
    predictor: Predictor
    devices: Devices = field(default_factory=Devices)
    feed: PhoneFeed = field(default_factory=PhoneFeed)
    locked: bool = False


def _matcher_for(settings: LocalizerSettings) -> Matcher | PublishedMatcher:
    model, needed = Path(settings.model) if settings.model else None, settings.lock_probability
    if settings.method == "published":
        return PublishedMatcher(PublishedNetwork.load(model), lock_probability=needed)
    return Matcher(MatchingNetwork.load(model), lock_probability=needed)


class Localizer:
    """Finds the carrier of each phone. Feed it everything in the order it arrives.

    Every `arrival_s` is on one clock, the robot's. It is used only where stamps fail.

    Attributes:
        camera: Set it to override `calibrate` and the settings' field of view.
        phones: By name, for diagnostics.
    """

    def __init__(self, settings: LocalizerSettings | None = None) -> None:
        self.settings = settings = settings or LocalizerSettings()
        self.camera: Camera | None = None
        self.phones: dict[str, Phone] = {}
        self._matcher = _matcher_for(settings)
        detector = None
        if not settings.outside_detections:
            weights = find_weights(settings.detector)
            detector = YoloDetector(
                weights, size_px=settings.detector_size_px, device=settings.device
            )
        use_one_thread_per_library()
        self._tracker = PeopleTracker(detector, settings.detection_rate_hz)
        self._intrinsics: Intrinsics | None = None
        self._lens: Camera | None = None
        self._lens_problem: str | None = None
        self._viewpoints = Viewpoints(settings)
        self._level_frame = ""
        self.reset()

    def reset(self) -> None:
        """Forget everybody and every sample. The calibration and the transforms stay."""
        self._t = -np.inf
        self._tracker.reset()
        self._clock, self._places = FrameClock(), Places()
        self._depths, self._detections = DepthImages(), LateDetections()
        for name, phone in self.phones.items():
            self.add_phone(name, offset_s=phone.offset_s, max_offset_s=phone.max_offset_s)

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
        self.phones[phone] = Phone(offset_s, reach_s, Predictor(self.settings.prediction_s))

    def release(self, phone: str) -> None:
        """Forget who carries this phone."""
        self._matcher.release(phone)
        self.phones[phone].predictor.release()

    def calibrate(self, intrinsics: Intrinsics) -> None:
        """Use a `CameraInfo` from now on. It is scaled to the size of each frame."""
        self._intrinsics, self._lens = intrinsics, None

    def add_transform(self, transform: Transform) -> None:
        """One transform of /tf or /tf_static."""
        self._viewpoints.transforms.add(transform)

    def add_depth(self, t: float, metres: np.ndarray, *, frame_id: str = "") -> None:
        """An (H, W) depth image aligned with the camera's, NaN where unknown."""
        self._depths.add(DepthImage(t, metres, frame_id))

    def add_detections(self, t: float, detections: Detections) -> None:
        """What another node found in the image stamped `t`, before or up to a second after it."""
        self._detections.add(t, detections)

    def add_imu(
        self, phone: str, samples: ImuSamples, *, arrival_s: float | None = None, device: str = ""
    ) -> None:
        """One sample or many, at most two minutes ahead of the frames.

        Args:
            device: The message's `frame_id`. A new one is another phone, and starts afresh.
        """
        if not len(samples):
            return
        ours = self.phones[phone]
        devices, changes = ours.devices, ours.devices.changes
        if not devices.listens_to(device, float(samples.t[-1] if arrival_s is None else arrival_s)):
            return
        if devices.changes != changes:
            self.add_phone(phone, offset_s=ours.offset_s, max_offset_s=ours.max_offset_s)
            ours = self.phones[phone] = replace(self.phones[phone], devices=devices)
        samples = ours.feed.clock.timed(samples, arrival_s)
        if not len(samples):
            return
        if (chunk := ours.feed.gather(samples)) is not None and self._predicts:
            ours.predictor.add(chunk)
        if ours.feed.problem:
            self.release(phone)
        else:
            self._matcher.add_imu(phone, samples)

    def expect(self, frames: Iterable[Frame]) -> None:
        """Name the next few frames, if they are known. The answers are the same, but sooner."""
        self._tracker.lookout.expect(frames)

    def add_frame(
        self,
        frame: Frame,
        detections: Detections | None = None,
        *,
        arrival_s: float | None = None,
        frame_id: str = "",
    ) -> Localization | None:
        """None for a frame that is late or repeated. `detections` replace the detector's."""
        stamp_s, t = frame.t, self._clock.time_of(frame.t, arrival_s)
        if -LATE_FRAME_S < t - self._t <= 0:
            return None
        named = frame_id or (self._intrinsics.frame_id if self._intrinsics else "")
        viewpoint = self._viewpoints.at(named or UNNAMED_CAMERA_FRAME, stamp_s, arrival_s)
        if t < self._t or viewpoint.frame_id != self._level_frame:
            for phone in self.phones.values():
                phone.predictor.lose_bearings()
        self._t, self._level_frame = t, viewpoint.frame_id

        if detections is None:
            detections = self._detections.take(stamp_s)
        sightings = self._tracker.update(replace(frame, t=t), detections)
        self._detections.remember(stamp_s, sightings.people)
        depth = self._depths.matching(stamp_s, frame.size, frame_id)
        depth_age_s = 0.0 if depth is None else stamp_s - depth.t
        camera = self._camera_for(frame.size)
        places = self._places.update(sightings, camera, viewpoint, depth, depth_age_s)
        if isinstance(self._matcher, PublishedMatcher):
            self._matcher.see(frame, sightings)
        return self._matched(sightings, places, viewpoint)

    @property
    def problems(self) -> list[str]:
        """What is wrong with the camera's side of the input, and what to do."""
        depth = self._depths.problem
        found = [
            self._detections.problem,
            self._lens_problem,
            self._viewpoints.problem,
            depth and f"Depth is not used: {depth}.",
            self._clock.stuck and "Image stamps are zero or stuck, so arrival times are used.",
        ]
        return [problem for problem in found if isinstance(problem, str)]

    @property
    def calibrated(self) -> bool:
        return self.camera is not None or (self._intrinsics is not None and not self._lens_problem)

    @property
    def _predicts(self) -> bool:
        """Odometry is of use only in a frame that stands still."""
        settings = self.settings
        has_world = settings.fixed_camera or settings.world_frame in self._viewpoints.transforms
        return has_world and settings.prediction_s > 0

    def _camera_for(self, size: tuple[int, int]) -> Camera:
        if self._lens is None or self._lens.size != size:
            degrees = self.settings.field_of_view_deg
            self._lens, self._lens_problem = Camera.from_field_of_view(size, degrees), None
            try:
                if self._intrinsics is not None:
                    self._lens = Camera.from_intrinsics(self._intrinsics, size)
            except InputError as error:
                self._lens_problem = f"A field of view of {degrees:g}° is assumed, as {error}."
        return self.camera or self._lens

    def _matched(
        self, sightings: Sightings, places: dict[int, Place], viewpoint: Viewpoint
    ) -> Localization:
        t, people = sightings.t, sightings.in_view
        predictions = {
            name: place
            for name, phone in self.phones.items()
            if not phone.locked and (place := phone.predictor.predict(t))
        }
        factors = {name: plausibility(at, places.values()) for name, at in predictions.items()}
        matches = self._matcher.update(sightings, factors)
        detected = people["track_id"][people["unseen_s"] == 0].tolist()
        for name, phone in self.phones.items():
            if problem := phone.feed.problem:
                matches[name] = replace(NO_IMU, advice=f"The phone's data is refused: {problem}.")
            match = matches[name]
            phone.locked = match.track_id is not None
            if match.track_id is not None and match.offset_s is not None:
                predictions.pop(name, None)
                if viewpoint.fixed and match.track_id in detected:
                    phone.predictor.saw(t, match.offset_s, places[match.track_id])
        in_view = {key: places[key] for key in people["track_id"].tolist()}
        return Localization(t, people, matches, in_view, predictions, viewpoint)
