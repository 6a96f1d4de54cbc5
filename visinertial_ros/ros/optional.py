"""Message packages that every ROS installation has, but the pip wheels do not."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any


def _messages_of(package: str) -> Any:
    return import_module(f"{package}.msg") if find_spec(package) else None


tf2_msgs, vision_msgs = _messages_of("tf2_msgs"), _messages_of("vision_msgs")


def missing_features() -> list[str]:
    lacks = {
        "tf2_msgs is not installed, so positions are in the camera's frame and no TF is sent.": (
            tf2_msgs
        ),
        "vision_msgs is not installed, so people/tracks is not published.": vision_msgs,
    }
    return [lack for lack, package in lacks.items() if package is None]
