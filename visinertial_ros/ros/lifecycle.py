"""A lifecycle node that needs no lifecycle manager, and survives one."""

from collections.abc import Callable
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.node import Node


def create_steady_timer(node: Node, period_s: float, callback: Callable[[], None]) -> None:
    """A timer that keeps firing when simulated time stalls, jumps or has not begun."""
    node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class ManagedNode(LifecycleNode):
    """Subclasses build everything in `__init__`, end it with `autostart()`, and heed `active`.

    Building first means that bad parameters stop the process with their message, where a failed
    `configure` would leave it running and silent.

    Attributes:
        active: Whether to take input and publish results.
    """

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.active = False
        description = "Become active at once. Set false to wait for a lifecycle manager."
        self.declare_parameter(
            "autostart", True, ParameterDescriptor(description=description, read_only=True)
        )
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = _refusing_invalid_transitions(service.callback)

    def autostart(self) -> None:
        if self.get_parameter("autostart").value:
            self.trigger_configure()
            self.trigger_activate()

    def reset(self) -> None:
        """Forget everything seen so far. The `cleanup` transition calls this."""
        raise NotImplementedError

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = True
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = False
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.reset()
        return super().on_cleanup(state)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = False
        return super().on_shutdown(state)


def _refusing_invalid_transitions(change_state: Callable[..., Any]) -> Callable[..., Any]:
    """rclpy lets a request such as `configure` on an active node end the process."""

    def callback(request: ChangeState.Request, response: ChangeState.Response) -> Any:
        try:
            return change_state(request, response)
        except rclpy_implementation.RCLError:
            return ChangeState.Response(success=False)

    return callback
