"""The choices that make a simulated scene."""

from dataclasses import dataclass

from visinertial_ros.settings import Settings, setting

# "hand" is held ahead to be read; "swinging" moves with the forearm; "chest" is strapped on.
PLACEMENTS = ("hand", "swinging", "pocket", "bag", "ear", "chest")


@dataclass(frozen=True, kw_only=True)
class SceneSettings(Settings):
    people: int = setting(4, "How many; each carries a phone.", within=(1, 40))
    seconds: float = setting(10.0, "Length of the scene.", within=(2.0, 1200.0))
    motion: str = setting(
        "procedural",
        "What moves the bodies. With walks, the phones' IMU is real.",
        choices=("procedural", "walks", "mocap"),
    )
    split: str = setting(
        "test", "Which recordings to draw on.", choices=("train", "held-out", "test")
    )
    placement: str = setting("hand", "Where virtual phones are carried.", choices=PLACEMENTS)
    moving_camera: bool = setting(False, "The camera drives, turns and shakes.")
    frame_rate_hz: float = setting(30.0, "Frames per second.", within=(5.0, 120.0))
    width_px: int = setting(1280, "Width of the 16:9 video.", within=(320, 3840))
