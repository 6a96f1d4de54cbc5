"""An Imu subscription that is emptied in batches, not woken for every sample."""

from typing import Any

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from sensor_msgs.msg import Imu

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.ros.diagnostics import TopicWatch
from visinertial_ros.ros.messages import IMU_QOS, imu_row


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class ImuInbox:
    """Samples wait in the middleware's queue. Waking rclpy's executor for each costs far more.

    Attributes:
        watch: Explains a silence.
    """

    def __init__(self, node: Node, topic: str) -> None:
        self._group = _NeverExecuted()
        self._subscription = node.create_subscription(
            Imu, topic, lambda _: None, IMU_QOS, callback_group=self._group
        )
        self.watch = TopicWatch(node, self._subscription)

    def take(self) -> ImuSamples:
        """What came since the last call. A sample without a stamp takes its time of sending."""
        rows: list[tuple[float, ...]] = []
        handle = self._subscription.handle
        with handle:
            while len(rows) < IMU_QOS.depth and (taken := handle.take_message(Imu, False)):
                message, info = taken
                rows.append(imu_row(message, info["source_timestamp"] / 1e9))
        if rows:
            self.watch.heard()
        return ImuSamples.from_rows(np.reshape(rows, (-1, 7)))
