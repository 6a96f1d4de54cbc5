"""Never silent: once a second, /diagnostics and the log say what is missing and what to do."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import cast

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible
from rclpy.subscription import Subscription

from visinertial_ros.ros.lifecycle import ManagedNode, create_steady_timer

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_PERIOD_S = 1.0
_REPEAT_LOG_S = 10.0
_SILENCE_S = 2.5  # apps post a batch a second, and one may be late


@dataclass(frozen=True)
class Status:
    """`message` says what is wrong and what to do; `values` are figures shown beside it."""

    level: bytes
    message: str
    values: Mapping[str, object] = field(default_factory=dict)


class Diagnostics:
    """Publishes what `check` returns, and logs it, throttled, while it is not OK."""

    def __init__(self, node: ManagedNode, check: Callable[[], Status]) -> None:
        self._node = node
        self._check = check
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged_topic = ""
        self._logged_at_s = -math.inf
        create_steady_timer(node, _PERIOD_S, self._report)

    def _report(self) -> None:
        inactive = Status(WARN, "Not active: activate it with `ros2 lifecycle set`.")
        status = self._check() if self._node.active else inactive
        entry = DiagnosticStatus(
            level=status.level,
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message=status.message,
            hardware_id="none",
            values=[KeyValue(key=key, value=str(value)) for key, value in status.values.items()],
        )
        array = DiagnosticArray(status=[entry])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
        self._log(status)

    def _log(self, status: Status) -> None:
        """A new complaint is logged at once; the same one, whatever its figures, seldom."""
        topic = "".join(filter(str.isalpha, status.message))
        due = topic != self._logged_topic or time.monotonic() - self._logged_at_s > _REPEAT_LOG_S
        if status.level != OK and due:
            self._node.get_logger().warning(status.message)
            self._logged_topic, self._logged_at_s = topic, time.monotonic()


class TopicWatch:
    """Call `heard` for each message; `silence` explains why there have been none lately."""

    def __init__(self, node: Node, subscription: Subscription) -> None:
        self._node = node
        self._subscription = subscription
        self._heard_at_s = -math.inf

    def heard(self) -> None:
        self._heard_at_s = time.monotonic()

    def silence(self) -> str | None:
        if time.monotonic() - self._heard_at_s < _SILENCE_S:
            return None
        return f"No messages on {self._subscription.topic_name}: {self._cause()}."

    def _cause(self) -> str:
        subscription = self._subscription
        publishers = self._node.get_publishers_info_by_topic(subscription.topic_name)
        if not publishers:
            return "nothing publishes it. Start the source, or remap the topic"
        wanted = cast(type, subscription.msg_type).__name__
        if all(each.topic_type.rpartition("/")[2] != wanted for each in publishers):
            return f"it carries {publishers[0].topic_type}, and {wanted} is needed"
        checks = [qos_check_compatible(p.qos_profile, subscription.qos_profile) for p in publishers]
        if all(verdict == QoSCompatibility.ERROR for verdict, _ in checks):
            return f"QoS mismatch with {publishers[0].node_name} ({checks[0][1].strip('; ')})"
        return f"{publishers[0].node_name} advertises it but sends nothing. Check that source"
