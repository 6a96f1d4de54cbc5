"""Find the person who carries a phone, from its IMU and a robot's camera.

The names here are the Python API (docs/python-api.md). Each is imported when first used, so that
odometry does not wait for torch, nor `--help` for anything.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from visinertial_ros.errors import InputError as InputError
    from visinertial_ros.evaluation.recordings.scoring import score_recordings as score_recordings
    from visinertial_ros.inertial.samples import ImuSamples as ImuSamples
    from visinertial_ros.localizer import Localizer as Localizer
    from visinertial_ros.localizer_settings import LocalizerSettings as LocalizerSettings
    from visinertial_ros.matching.match import State as State
    from visinertial_ros.odometry.pedestrian import PedestrianOdometry as PedestrianOdometry
    from visinertial_ros.offline.locate import locate as locate
    from visinertial_ros.offline.phone_motion import measure_displacement as measure_displacement
    from visinertial_ros.offline.phone_motion import measure_walk as measure_walk
    from visinertial_ros.recordings.imu_file import read_imu as read_imu
    from visinertial_ros.training.own.fine_tuning import fine_tune as fine_tune
    from visinertial_ros.vision.detections import Detections as Detections
    from visinertial_ros.vision.frame import Frame as Frame

_MODULES = {
    "Detections": "vision.detections",
    "Frame": "vision.frame",
    "ImuSamples": "inertial.samples",
    "InputError": "errors",
    "Localizer": "localizer",
    "LocalizerSettings": "localizer_settings",
    "PedestrianOdometry": "odometry.pedestrian",
    "State": "matching.match",
    "fine_tune": "training.own.fine_tuning",
    "locate": "offline.locate",
    "measure_displacement": "offline.phone_motion",
    "measure_walk": "offline.phone_motion",
    "read_imu": "recordings.imu_file",
    "score_recordings": "evaluation.recordings.scoring",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
