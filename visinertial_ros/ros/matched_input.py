"""A subscription that takes on the reliability of its publishers."""

import math
import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from visinertial_ros.ros.diagnostics import TopicWatch

POLL_S = 0.25


class MatchedInput:
    """Reliable if it can be: best effort loses large images and bursts, even on one machine.

    Call `match_publishers` every `POLL_S`. `on_message` gets the serialised message.
    """

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        on_message: Callable[[bytes], None],
        *,
        depth: int,
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.heard_s = -math.inf
        self.best_effort = False
        self._node, self._type = node, message_type
        self._on_message, self._depth = on_message, depth
        self._subscription: Subscription | None = None
        self._watch: TopicWatch | None = None
        self.match_publishers()

    def match_publishers(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {each.qos_profile.reliability for each in publishers}
        best_effort = ReliabilityPolicy.BEST_EFFORT in offered
        if self._subscription is not None and best_effort == self.best_effort:
            return
        self.close()
        self.best_effort = best_effort
        reliability = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
        qos = QoSProfile(depth=self._depth, reliability=reliability)
        self._subscription = self._node.create_subscription(
            self._type, self.topic, self._heard, qos, raw=True
        )
        self._watch = TopicWatch(self._node, self._subscription)

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._watch = None

    def silence(self) -> str | None:
        """Why there have been no messages lately, if so."""
        return self._watch.silence() if self._watch else None

    def _heard(self, data: bytes) -> None:
        if self._watch:
            self._watch.heard()
            self.heard_s = time.monotonic()
            self._on_message(data)
