"""Subscribes to an image topic, raw or compressed, with the reliability of its publisher."""

import math
import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from visinertial_ros.ros.diagnostics import TopicWatch
from visinertial_ros.ros.lifecycle import create_steady_timer

POLL_S = 0.25
RAW_SILENCE_S = 1.0


def topic_or_default(node: Node, name: str, default: str) -> str:
    """Where `name` is remapped to; `default` if it is not."""
    resolved = node.resolve_topic_name(name)
    return default if resolved == node.resolve_topic_name(name, only_expand=True) else resolved


class ImageInput:
    """Remapping `name` takes its compressed twin along, as image_transport does.

    Args:
        on_image: Gets the serialised message and the name of its type.

    Attributes:
        topic: The raw topic's full name.
    """

    def __init__(
        self, node: Node, name: str, transport: str, on_image: Callable[[bytes, str], None]
    ) -> None:
        self.topic = node.resolve_topic_name(name).removesuffix(f"/{transport}")
        twin = topic_or_default(node, f"{name}/{transport}", f"{self.topic}/{transport}")
        self._node = node
        self._raw = _Transport(node, Image, self.topic, on_image)
        self._compressed = _Transport(node, CompressedImage, twin, on_image)
        self._poll()
        create_steady_timer(node, POLL_S, self._poll)

    @property
    def best_effort(self) -> bool:
        in_use = max(self._raw, self._compressed, key=lambda transport: transport.heard_s)
        return in_use.reliability == ReliabilityPolicy.BEST_EFFORT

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


class _Transport:
    """Reliable if it can be: best effort loses most large images, even on one machine."""

    def __init__(
        self, node: Node, message_type: type, topic: str, on_image: Callable[[bytes, str], None]
    ) -> None:
        self.topic = topic
        self.heard_s = -math.inf
        self.reliability = ReliabilityPolicy.RELIABLE
        self._node, self._type, self._on_image = node, message_type, on_image
        self._subscription: Subscription | None = None
        self._watch: TopicWatch | None = None

    def match_publishers(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {each.qos_profile.reliability for each in publishers}
        lossy = ReliabilityPolicy.BEST_EFFORT
        wanted = lossy if lossy in offered else ReliabilityPolicy.RELIABLE
        if self._subscription is None or wanted != self.reliability:
            self.close()
            self.reliability, qos = wanted, QoSProfile(depth=2, reliability=wanted)
            self._subscription = self._node.create_subscription(
                self._type, self.topic, self._heard, qos, raw=True
            )
            self._watch = TopicWatch(self._node, self._subscription)

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._watch = None

    def silence(self) -> str | None:
        return self._watch.silence() if self._watch else None

    def _heard(self, data: bytes) -> None:
        if self._watch:
            self._watch.heard()
            self.heard_s = time.monotonic()
            self._on_image(data, f"sensor_msgs/msg/{self._type.__name__}")
