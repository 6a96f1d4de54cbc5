"""Tracks people: the detector a few times a second, optical flow on every frame."""

import numpy as np

from visinertial_ros.vision.association import Association
from visinertial_ros.vision.camera_motion import CameraMotion, transformed
from visinertial_ros.vision.detections import Detections, Detector, box_iou
from visinertial_ros.vision.flow import BodyFlow, body_flow
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.gestures import STANDING_STATURES_PER_S, limb_shift
from visinertial_ros.vision.lookout import Lookout
from visinertial_ros.vision.pyramid import Pyramid
from visinertial_ros.vision.sightings import (
    IN_VIEW_S,
    MAX_FRAME_GAP_S,
    SIGHTING,
    Sightings,
    stature_px,
)

MAX_FLOW_GAP_S = 0.21  # one dropped frame at 10 fps; over more, the bob is averaged away
MAX_UNSEEN_S = 3.0
MAX_UNCHECKED_S = 2.0  # when detections stop coming, everybody counts as missed
VELOCITY_MEMORY_S = 0.4  # about a step, so a hidden walker is carried on at their mean speed
LOOK_ALIKE = 0.08  # appearance distance at which the risk of a swap has fallen to 1/e


class PeopleTracker:
    """Turns frames into `Sightings`.

    Args:
        detector: None if detections come from outside, with the frames.
        detection_rate_hz: Raising it finds new people sooner and follows crossings better.
    """

    def __init__(self, detector: Detector | None, detection_rate_hz: float) -> None:
        self.lookout = Lookout(detector, detection_rate_hz)
        self._association = Association()  # outlives `reset`, so that no id is used twice
        self.reset()

    def reset(self) -> None:
        """Forget everybody."""
        self._people = np.empty(0, SIGHTING)
        self._velocity_pxps = np.empty((0, 2))
        self._alike = np.empty((0, 0))
        self._camera = CameraMotion()
        self._before: Pyramid | None = None
        self._t = self.lookout.looked_t = -np.inf

    def update(self, frame: Frame, detections: Detections | None = None) -> Sightings:
        """Follow everybody into this frame. `detections`, if given, replace the detector's."""
        elapsed_s = frame.t - self._t
        resized = self._before is not None and self._before[0].shape != frame.gray.shape
        if resized or not 0 < elapsed_s <= MAX_FRAME_GAP_S:
            self.reset()
        image = Pyramid(frame.gray)
        if self._before is not None and len(self._people):
            self._follow(frame, self._before, image, elapsed_s)
        if look := self.lookout.look(frame, detections):
            self._correct(*look)
        self._before, self._t = image, frame.t
        return Sightings(frame.t, frame.size, self._people.copy(), self._swap_risk())

    def _follow(self, frame: Frame, before: Pyramid, after: Pyramid, elapsed_s: float) -> None:
        people = self._people
        homography = self._camera.update(frame.t, before, after, people["box"])
        centres = (people["box"][:, :2] + people["box"][:, 2:]) / 2
        expected = transformed(centres, homography) - centres + self._velocity_pxps * elapsed_s
        flow = body_flow(before, after, people, expected)
        measured = (flow.quality > 0) & (people["unseen_s"] <= IN_VIEW_S)
        self._record(flow, homography, measured & (elapsed_s <= MAX_FLOW_GAP_S), elapsed_s)
        speed = np.linalg.norm(people["torso_flow_pxps"], axis=1) / people["stature_px"]
        people["limb_flow_pxps"] = 0
        for i in np.flatnonzero((people["flow_quality"] > 0) & (speed < STANDING_STATURES_PER_S)):
            shift = limb_shift(before, after, people, int(i), flow.shift_px[i])
            people["limb_flow_pxps"][i] = shift / elapsed_s

        shift = np.where(measured[:, None], flow.shift_px, expected)
        people["box"] += np.tile(shift, 2)
        people["keypoints"][..., :2] += shift[:, None]
        unchecked = frame.t - self.lookout.looked_t > MAX_UNCHECKED_S
        people["unseen_s"] += elapsed_s * ((people["unseen_s"] > 0) | unchecked)
        centres += shift
        in_image = ((centres > 0) & (centres < frame.size)).all(axis=1)
        self._keep(np.flatnonzero(in_image & (people["unseen_s"] < MAX_UNSEEN_S)))

    def _record(
        self, flow: BodyFlow, homography: np.ndarray, measured: np.ndarray, elapsed_s: float
    ) -> None:
        """Store the flow as rates, with the camera's share taken out."""
        people, per_s = self._people, measured / elapsed_s
        moved, below = transformed(np.stack([flow.centre_px, flow.centre_px + [0, 1]]), homography)  # noqa: RUF005
        camera_shift, camera_zoom = moved - flow.centre_px, below[:, 1] - moved[:, 1] - 1
        people["flow_quality"] = flow.quality * measured
        people["torso_flow_pxps"] = (flow.shift_px - camera_shift) * per_s[:, None]
        people["zoom_per_s"] = (flow.zoom - camera_zoom) * per_s
        people["camera_flow_pxps"] = np.linalg.norm(camera_shift, axis=1) * per_s
        gain = people["flow_quality"][:, None] * min(1, elapsed_s / VELOCITY_MEMORY_S)
        self._velocity_pxps += gain * (people["torso_flow_pxps"] - self._velocity_pxps)

    def _correct(self, detections: Detections, appearances: np.ndarray) -> None:
        """Move tracks onto their detections; start tracks for the rest."""
        known = self._people["track_id"].tolist()
        found = self._association.update(
            dict(zip(known, self._people["box"], strict=True)), detections, appearances
        )
        self._keep(np.flatnonzero([track_id in found for track_id in known]))
        newcomers = np.zeros(len(found) - len(self._people), SIGHTING)
        newcomers["track_id"] = [track_id for track_id in found if track_id not in known]
        self._people = np.concatenate([self._people, newcomers])
        self._velocity_pxps = np.vstack([self._velocity_pxps, np.zeros((len(newcomers), 2))])
        statures = stature_px(detections.boxes, detections.keypoints)
        for person in self._people:
            index = found[person["track_id"]]
            if index is None:
                person["unseen_s"] = max(person["unseen_s"], 1e-3)
            else:
                person["unseen_s"] = 0
                person["box"] = detections.boxes[index]
                person["keypoints"] = detections.keypoints[index]
                person["stature_px"] = statures[index]
        looks = np.array([self._association.appearance[key] for key in self._people["track_id"]])
        self._alike = np.exp((np.atleast_2d(looks) @ np.atleast_2d(looks).T - 1) / LOOK_ALIKE)

    def _keep(self, rows: np.ndarray) -> None:
        if len(rows) < len(self._people):
            self._people, self._velocity_pxps = self._people[rows], self._velocity_pxps[rows]
            self._alike = self._alike[np.ix_(rows, rows)]

    def _swap_risk(self) -> np.ndarray:
        """People who overlap and look alike are the ones a tracker mixes up."""
        overlap = box_iou(self._people["box"], self._people["box"])
        np.fill_diagonal(overlap, 0)
        return np.minimum(2 * overlap, 1) * self._alike
