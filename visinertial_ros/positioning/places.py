"""Keeps a smooth position and velocity for everybody who is tracked."""

import math

import numpy as np

from visinertial_ros.positioning.depth import DepthImage
from visinertial_ros.positioning.place import Place
from visinertial_ros.positioning.viewpoint import Viewpoint
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.position import Body, Ranging, anchor_px
from visinertial_ros.vision.sightings import Sightings

RANGING_PERIOD_S = 1.0  # at least; a box that stays exactly the same is still a measurement
# Time constants of the filter: short where the camera is precise. Chosen on training walks.
ACROSS_LAG_S, DEPTH_LAG_S, RANGE_LAG_S_PER_M = 0.04, 0.04, 0.04
VELOCITY_LAG_S = 0.25  # half a step, so that the sway of the gait is not in the velocity
WALKING_MPS = 0.4
ACROSS_SIGMA_M, BEARING_SIGMA_RAD, DEPTH_SIGMA = 0.04, 0.004, 0.005
VELOCITY_SIGMA_MPS, VELOCITY_SIGMA_PER_SIGMA = 0.2, 0.5
# Depth that differs more from the body's size is that of something in front or behind. The first
# allows for a child, as a factor; the second for a body whose size depth has already shown.
DEPTH_GATE, LEARNT_DEPTH_GATE, DEPTH_MEMORY_S = 1.7, 1.2, 3.0


class Places:
    """Fed the sightings of each frame."""

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._setting: tuple[object, ...] = ()

    def update(
        self,
        sightings: Sightings,
        camera: Camera,
        viewpoint: Viewpoint,
        depth: DepthImage | None = None,
        depth_age_s: float = 0.0,
    ) -> dict[int, Place]:
        """The place of each of `sightings.people`, in their order."""
        setting = camera, viewpoint.frame_id, viewpoint.knows_floor, viewpoint.mount.tilt_sigma_rad
        known, self._setting = self._tracks if setting == self._setting else {}, setting
        people, t = sightings.people, sightings.t
        self._tracks = {
            key: known.get(key) or _Track(viewpoint) for key in people["track_id"].tolist()
        }
        if not self._tracks:
            return {}
        tracks = list(self._tracks.values())
        anchors_px = np.array(
            [track.follow(people[i], t, camera, viewpoint) for i, track in enumerate(tracks)]
        )
        rays = camera.rays(anchors_px)
        lengths = np.linalg.norm(rays, axis=1)
        sights = rays / lengths[:, None] @ viewpoint.mount.axes.T
        distances_m = np.array([track.distance_m for track in tracks])
        places = {}
        for i, (key, track) in enumerate(self._tracks.items()):
            measured_m = None
            if depth is not None and people["unseen_s"][i] == 0:
                nearer = people["box"][distances_m < track.distance_m]
                stature_px = people["stature_px"][i]
                if depth_m := depth.trunk_depth_m(anchors_px[i], stature_px, nearer, camera.size):
                    measured_m = depth_m * lengths[i]
            places[key] = track.place(t, sights[i], viewpoint, measured_m, depth_age_s)
        return places


class _Track:
    """One person's range, carried by the flow's zoom between detections, and then filtered."""

    def __init__(self, viewpoint: Viewpoint) -> None:
        self.distance_m = 0.0
        self._body = Body(viewpoint.mount)
        self._ranging = Ranging(0.0, 0.0, 0.0, 0.0)
        self._anchor_in_box_px = np.zeros(2)
        self._stature_px = 0.0
        self._t = self._ranged_t = self._depth_t = -math.inf
        self._place: Place | None = None
        self._quick_velocity_mps = np.zeros(3)

    def follow(self, person: np.void, t: float, camera: Camera, viewpoint: Viewpoint) -> np.ndarray:
        """Bring `distance_m` up to date, and return the pixel that it is measured to."""
        if self._place is not None:
            zoom = float(person["zoom_per_s"]) * (t - self._t)
            self.distance_m *= math.exp(-min(max(zoom, -0.2), 0.2))
        corner_px, stature_px = person["box"][:2], float(person["stature_px"])
        due = t - self._ranged_t > RANGING_PERIOD_S and person["unseen_s"] == 0
        if stature_px != self._stature_px or due:
            anchor = anchor_px(person)
            self._ranging = self._body.measure(
                person,
                anchor,
                camera,
                viewpoint.mount,
                t - self._ranged_t,
                self.distance_m,
                from_depth=self._place is not None and self._place.source == "depth",
            )
            self._anchor_in_box_px, self.distance_m = anchor - corner_px, self._ranging.distance_m
            self._stature_px, self._ranged_t = stature_px, t
        return corner_px + self._anchor_in_box_px

    def place(
        self, t: float, sight: np.ndarray, viewpoint: Viewpoint, depth_m: float | None, age_s: float
    ) -> Place:
        """`depth_m` is the distance by a depth image that is `age_s` older than the frame."""
        gate = LEARNT_DEPTH_GATE if t - self._depth_t < DEPTH_MEMORY_S else DEPTH_GATE
        depth_m = depth_m and depth_m + self._ranging.radius_m
        if depth_m and 1 / gate < depth_m / self.distance_m < gate:
            receding_mps = 0 if self._place is None else self._place.velocity_mps @ sight
            self.distance_m, self._depth_t = depth_m + receding_mps * age_s, t
            source, sigma, lag_s = "depth", DEPTH_SIGMA, DEPTH_LAG_S
        else:
            source = "floor" if viewpoint.knows_floor else "body"
            sigma, lag_s = self._ranging.sigma, RANGE_LAG_S_PER_M * min(self.distance_m, 10)
        measured_m = viewpoint.position_m + sight * self.distance_m
        measured_m[2] -= self._ranging.drop_m
        # The step from a guessed range to a measured one is no movement.
        if self._place is None or (source == "depth" and gate == DEPTH_GATE):
            position_m, velocity_mps = measured_m, np.zeros(3)
            heading_rad = math.atan2(-sight[1], -sight[0])
        else:
            position_m, velocity_mps = self._filtered(self._place, measured_m, sight, t, lag_s)
            heading_rad = self._place.heading_rad
        along_m = math.hypot(sigma * self.distance_m, ACROSS_SIGMA_M)
        across_m = math.hypot(BEARING_SIGMA_RAD * self.distance_m, ACROSS_SIGMA_M)
        unsure_mps = math.hypot(VELOCITY_SIGMA_MPS, VELOCITY_SIGMA_PER_SIGMA * along_m)
        vx, vy, _ = velocity_mps.tolist()
        if math.hypot(vx, vy) > max(WALKING_MPS, 1.5 * unsure_mps):
            heading_rad = math.atan2(vy, vx)
        self._t = t
        self._place = Place(
            position_m, velocity_mps, heading_rad, sight, along_m, across_m, unsure_mps, source
        )
        return self._place

    def _filtered(
        self, last: Place, measured_m: np.ndarray, sight: np.ndarray, t: float, lag_s: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A critically damped alpha-beta filter, slower along the line of sight than across it."""
        elapsed_s = t - self._t
        expected_m = last.position_m + self._quick_velocity_mps * elapsed_s
        surprise_m = measured_m - expected_m
        along_m = sight * (surprise_m @ sight)
        slow, quick = math.exp(-elapsed_s / lag_s), math.exp(-elapsed_s / ACROSS_LAG_S)
        across_m = surprise_m - along_m
        step_m = along_m * (1 - slow) ** 2 + across_m * (1 - quick) ** 2
        self._quick_velocity_mps += step_m / elapsed_s
        kept = math.exp(-elapsed_s / VELOCITY_LAG_S)
        velocity_mps = kept * last.velocity_mps + (1 - kept) * self._quick_velocity_mps
        return measured_m - along_m * slow**2 - across_m * quick**2, velocity_mps
