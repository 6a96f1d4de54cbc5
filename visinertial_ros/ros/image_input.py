"""Subscribes to an image topic, raw or compressed."""

import time
from collections.abc import Callable
from functools import partial

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from visinertial_ros.ros.lifecycle import create_steady_timer
from visinertial_ros.ros.matched_input import POLL_S, MatchedInput

QUEUE = 2  # the callback only hands an image over, so none waits here for long
RAW_SILENCE_S = 1.0


def topic_or_default(node: Node, name: str, default: str) -> str:
    """Where `name` is remapped to; `default` if it is not."""
    resolved = node.resolve_topic_name(name)
    return default if resolved == node.resolve_topic_name(name, only_expand=True) else resolved


class ImageInput:
    """Remapping `name` takes its compressed twin along, as image_transport does.

    Args:
        on_image: Gets the message's type, and the message serialised.

    Attributes:
        topic: The raw topic's full name.
    """

    def __init__(
        self, node: Node, name: str, transport: str, on_image: Callable[[type, bytes], None]
    ) -> None:
        self.topic = node.resolve_topic_name(name).removesuffix(f"/{transport}")
        twin = topic_or_default(node, f"{name}/{transport}", f"{self.topic}/{transport}")
        self._node = node
        self._raw, self._compressed = (
            MatchedInput(node, kind, topic, partial(on_image, kind), depth=QUEUE)
            for kind, topic in ((Image, self.topic), (CompressedImage, twin))
        )
        create_steady_timer(node, POLL_S, self._poll)

    @property
    def best_effort(self) -> bool:
        return max(self._raw, self._compressed, key=lambda each: each.heard_s).best_effort

    def silence(self) -> str | None:
        """Why there have been no images lately, if so."""
        raw, compressed = self._raw.silence(), self._compressed.silence()
        if not (raw and compressed):
            return None
        if self._node.count_publishers(self._raw.topic):
            return raw
        if self._node.count_publishers(self._compressed.topic):
            return compressed
        others = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if types[0].endswith("Image")
            and any(
                each.node_name != self._node.get_name()
                for each in self._node.get_publishers_info_by_topic(topic)
            )
        ]
        seen = f" There are images on {', '.join(others[:4])}." if others else ""
        return f"{raw} Nor is there {self._compressed.topic}.{seen}"

    def _poll(self) -> None:
        self._raw.match_publishers()
        if time.monotonic() - self._raw.heard_s < RAW_SILENCE_S:
            self._compressed.close()  # or the camera would encode every image for nothing
        else:
            self._compressed.match_publishers()
