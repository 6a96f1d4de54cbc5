"""The `person_follower` node: has Nav2 follow `person/pose`, and stop when that ends."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rclpy
from action_msgs.srv import CancelGoal
from ament_index_python import PackageNotFoundError, get_package_share_path
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future

from visinertial_ros.errors import InputError
from visinertial_ros.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Status
from visinertial_ros.ros.lifecycle import ManagedNode, create_steady_timer
from visinertial_ros.ros.parameters import declare_settings
from visinertial_ros.ros.running import run_node
from visinertial_ros.settings import Settings, setting

ACTION = "navigate_to_pose"
PERIOD_S = 0.1
RETRY_S = 1.0
ANSWER_S = 3.0  # a server that takes longer has gone


@dataclass(frozen=True, kw_only=True)
class FollowerSettings(Settings):
    lost_after_s: float = setting(
        1.0, "The robot is stopped when no pose has come for this long.", within=(0.1, 10.0)
    )
    behavior_tree: str = setting(
        "", "Path of a tree with a GoalUpdater, on Nav2's machine. Empty: its follow_point.xml."
    )


class PersonFollower(ManagedNode):
    """Nav2's GoalUpdater has no time-out: left alone, it drives on to the last pose."""

    def __init__(self) -> None:
        super().__init__("person_follower")
        self._goal: Any = None  # the handle of ours, while Nav2 works on it
        self._settings = declare_settings(self, FollowerSettings)
        try:
            from nav2_msgs.action import NavigateToPose

            self._tree = self._settings.behavior_tree or str(_nav2s_own_tree())
        except (ImportError, PackageNotFoundError, OSError) as error:
            raise InputError(f"person_follower needs Nav2 to be installed ({error}).") from error
        self._goal_type = NavigateToPose.Goal
        self._nav2 = ActionClient(self, NavigateToPose, ACTION)
        self._cancel_service = f"{self.resolve_topic_name(ACTION)}/_action/cancel_goal"
        self._next_request_s = -math.inf
        self.reset()
        self._updates = self.create_publisher(PoseStamped, "goal_update", 10)
        self.create_subscription(PoseStamped, "person/pose", self._on_pose, 1)
        create_steady_timer(self, PERIOD_S, self._steer)
        Diagnostics(self, self._status)
        self.autostart()

    def reset(self) -> None:
        self._pose, self._heard_at_s = PoseStamped(), -math.inf

    def destroy_node(self) -> None:
        if self._goal is not None:
            _cancel_from_new_context(self._cancel_service, self._goal.goal_id)
        self._nav2.destroy()
        super().destroy_node()

    @property
    def _following(self) -> bool:
        return self.active and time.monotonic() - self._heard_at_s < self._settings.lost_after_s

    def _on_pose(self, pose: PoseStamped) -> None:
        # Nav2 ignores an update that is stamped before its goal, and a camera's clock may be off.
        pose.header.stamp = self.get_clock().now().to_msg()
        self._pose, self._heard_at_s = pose, time.monotonic()
        if self.active:
            self._updates.publish(pose)

    def _steer(self) -> None:
        if not self._nav2.server_is_ready():
            self._goal = None
        elif time.monotonic() < self._next_request_s:
            return
        elif self._following and self._goal is None:
            goal = self._goal_type(pose=self._pose, behavior_tree=self._tree)
            self._nav2.send_goal_async(goal).add_done_callback(self._on_answer)
            self._next_request_s = time.monotonic() + ANSWER_S
        elif not self._following and self._goal is not None:
            self._goal.cancel_goal_async()
            self._next_request_s = time.monotonic() + RETRY_S

    def _on_answer(self, answer: Future) -> None:
        if (goal := answer.result()).accepted:
            self._goal, self._next_request_s = goal, -math.inf
            goal.get_result_async().add_done_callback(lambda _: self._on_end(goal))

    def _on_end(self, goal: Any) -> None:
        if goal is self._goal:
            self._goal, self._next_request_s = None, time.monotonic() + RETRY_S

    def _status(self) -> Status:
        if not self._nav2.server_is_ready():
            return Status(WARN, f"Nothing serves {self.resolve_topic_name(ACTION)}: start Nav2.")
        if not self._following:
            return Status(OK, "Stopped: nobody is locked on person/pose.")
        if self._goal is None:
            return Status(
                ERROR, "Nav2 refuses the goal or gives it up, and is asked again: see its log."
            )
        return Status(OK, "Following.")


def _nav2s_own_tree() -> Path:
    return get_package_share_path("nav2_bt_navigator") / "behavior_trees" / "follow_point.xml"


def _cancel_from_new_context(service: str, goal_id: Any) -> None:
    """Ctrl-C has closed the node's own, and the robot must not drive on."""
    context = rclpy.Context()
    context.init([])
    node = rclpy.create_node("person_follower_stop", context=context)
    client, request = node.create_client(CancelGoal, service), CancelGoal.Request()
    request.goal_info.goal_id = goal_id
    if client.wait_for_service(ANSWER_S):
        executor = SingleThreadedExecutor(context=context)
        rclpy.spin_until_future_complete(node, client.call_async(request), executor, RETRY_S)
    context.shutdown()


def main() -> None:
    run_node(PersonFollower)
