"""The localizer's settings, apart from it so that `--help` need not import torch."""

from dataclasses import dataclass

from visinertial_ros.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class LocalizerSettings(Settings):
    detector: str = setting(
        "", "Path of YOLO pose weights. Empty: VISINERTIAL_DETECTOR, else yolo11n-pose, downloaded."
    )
    outside_detections: bool = setting(
        False, "Run no detector: detections come with the frames, from the robot's own."
    )
    device: str = setting("auto", "Where the detector runs.", choices=("auto", "cpu", "cuda"))
    detector_size_px: int = setting(
        640,
        "Longer side of the detector's input. More finds people further away.",
        within=(160, 1920),
    )
    detection_rate_hz: float = setting(
        3.0, "Detector runs per second; optical flow carries people between.", within=(1.0, 60.0)
    )
    method: str = setting(
        "default",
        "published: that of Sun, Weng and Kitani, for comparison only. It needs a fixed camera "
        "and clocks in step. Its probability is a softmax over 5 s distances with no model of "
        "strangers, so it locks late, and can lock onto one.",
        choices=("default", "published"),
    )
    model: str = setting(
        "", "Path of matcher weights from `visinertial train`. Empty: the shipped."
    )
    lock_probability: float = setting(
        0.99,
        "Certainty needed to lock. Less locks sooner, and more often wrongly.",
        within=(0.9, 0.999),
    )
    max_offset_s: float = setting(
        1.5, "How far apart the phone's and the camera's clocks are searched.", within=(0.0, 60.0)
    )
    field_of_view_deg: float = setting(
        70.0, "Horizontal field of view, used when there is no calibration.", within=(10.0, 170.0)
    )
    world_frame: str = setting("odom", "Positions are in this frame whenever TF gives it.")
    floor_frame: str = setting(
        "base_footprint", "A TF frame that lies on the floor, to take the camera's height from."
    )
    camera_height_m: float = setting(
        0.0,
        "The camera's height above a flat floor. 0: from TF, else range is from body size alone.",
        within=(0.0, 30.0),
    )
    camera_pitch_deg: float = setting(
        0.0, "How far the camera looks down, used when TF does not say.", within=(-60.0, 80.0)
    )
    fixed_camera: bool = setting(
        False, "The camera never moves, so people out of view are predicted even without TF."
    )
    prediction_s: float = setting(
        30.0, "How long a carrier out of view is predicted. 0: not at all.", within=(0.0, 100.0)
    )
