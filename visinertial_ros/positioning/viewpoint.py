"""Where the camera is: from TF if that says, else from the settings."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.positioning.place import Place, Pose
from visinertial_ros.positioning.transforms import TransformTree
from visinertial_ros.vision.position import Mount

# Columns: the optical frame's right, down and ahead, in a frame with x ahead and z up.
OPTICAL_AXES = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
GUESSED_HEIGHT_M, GUESSED_HEIGHT_SIGMA_M, GUESSED_TILT_SIGMA_RAD = 1.0, 0.6, 0.15
HEIGHT_SIGMA_M, TILT_SIGMA_RAD = 0.02, 0.02  # a tape measure, and a bracket set by eye
LOOKS_UP = 0.8  # a frame whose z is this vertical is no optical frame of a camera that sees people


@dataclass(frozen=True)
class Viewpoint:
    """The camera in a level frame: the world's if TF gives it, else one that moves with the camera.

    Attributes:
        position_m: (3,) of the camera in the level frame.
        fixed: Whether the level frame stands still in the world.
        frame_id: The frame in which results are published.
        camera_frame_id: The images' frame.
        to_camera: (3, 3) from the level frame to that one.
    """

    mount: Mount
    position_m: np.ndarray
    fixed: bool
    frame_id: str
    camera_frame_id: str
    to_camera: np.ndarray

    @property
    def knows_floor(self) -> bool:
        return self.mount.height_sigma_m == HEIGHT_SIGMA_M

    def optical_m(self, place: Place) -> np.ndarray:
        return (place.position_m - self.position_m) @ self.mount.axes

    def pose(self, place: Place) -> Pose:
        """In `frame_id`."""
        if self.frame_id == self.camera_frame_id:
            return self.pose_from_camera(place)
        return _pose(place, np.eye(3), np.zeros(3))

    def pose_from_camera(self, place: Place) -> Pose:
        """In `camera_frame_id`."""
        return _pose(place, self.to_camera, self.position_m)


def _pose(place: Place, turn: np.ndarray, origin_m: np.ndarray) -> Pose:
    return Pose(
        turn @ (place.position_m - origin_m),
        turn @ Rotation.from_euler("z", place.heading_rad).as_matrix(),
        turn @ place.velocity_mps,
        turn @ place.covariance_m2 @ turn.T,
    )


class Viewpoints:
    """Finds the viewpoint of each frame.

    Attributes:
        problem: Why positions are not in the world's frame although TF has that frame.
    """

    def __init__(self, settings: LocalizerSettings) -> None:
        self.transforms = TransformTree()
        self.problem: str | None = None
        self._settings = settings
        pitch = Rotation.from_euler("y", math.radians(settings.camera_pitch_deg))
        self._stated_axes = pitch.as_matrix() @ OPTICAL_AXES

    def at(self, frame_id: str, stamp_s: float, arrival_s: float | None) -> Viewpoint:
        """A camera whose stamps are on a clock of its own is looked up by the time of arrival."""
        settings, times_s = self._settings, [stamp_s] + [arrival_s] * (arrival_s is not None)
        in_world = self._camera_in(settings.world_frame, frame_id, times_s)
        on_floor = self._camera_in(settings.floor_frame, frame_id, times_s)
        self.problem = None
        if in_world is None and settings.world_frame in self.transforms:
            self.problem = (
                f"TF has no recent transform from {frame_id!r} to {settings.world_frame!r}, "
                "so positions are in the camera's frame. Check the image's frame_id and stamps."
            )
        level = on_floor if in_world is None else in_world
        height_m = settings.camera_height_m or (0.0 if on_floor is None else on_floor[2, 3])
        turn = np.eye(3) if level is None else level[:3, :3]
        # Simulators and USB drivers often stamp images with the camera's body frame.
        to_optical = OPTICAL_AXES if turn[2, 2] > LOOKS_UP else np.eye(3)
        tilt_stated = settings.camera_height_m or settings.camera_pitch_deg
        mount = Mount(
            self._stated_axes if level is None else turn @ to_optical,
            height_m or GUESSED_HEIGHT_M,
            HEIGHT_SIGMA_M if height_m else GUESSED_HEIGHT_SIGMA_M,
            TILT_SIGMA_RAD if level is not None or tilt_stated else GUESSED_TILT_SIGMA_RAD,
        )
        to_camera = (mount.axes if level is None else turn).T
        if in_world is None:
            return Viewpoint(
                mount, np.zeros(3), settings.fixed_camera, frame_id, frame_id, to_camera
            )
        return Viewpoint(mount, in_world[:3, 3], True, settings.world_frame, frame_id, to_camera)

    def _camera_in(self, frame: str, camera_frame: str, times_s: list) -> np.ndarray | None:
        if frame not in self.transforms:
            return None
        found = (self.transforms.lookup(frame, camera_frame, t) for t in times_s)
        return next((matrix for matrix in found if matrix is not None), None)
