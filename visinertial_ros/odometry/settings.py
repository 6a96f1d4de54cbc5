"""Settings that the odometry commands and the node share. Quick to import."""

from dataclasses import dataclass

from visinertial_ros.settings import Settings, setting

DEFAULT_METHOD = "zupt"
METHODS = (DEFAULT_METHOD, "time", "frequency", "network")


@dataclass(frozen=True, kw_only=True)
class DisplacementSettings(Settings):
    method: str = setting(
        DEFAULT_METHOD,
        "How acceleration becomes displacement: between zero-velocity updates, by integration "
        "in time or in frequency, or by a network on blocks of ten samples.",
        choices=METHODS,
    )
