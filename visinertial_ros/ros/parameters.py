"""ROS parameters derived from `Settings`."""

from dataclasses import fields
from typing import TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from visinertial_ros.settings import Settings

S = TypeVar("S", bound=Settings)


def declare_settings(node: Node, settings: type[S]) -> S:
    """Declare each setting as a described, range-checked, read-only parameter and read it."""
    values = {}
    for declared in fields(settings):
        descriptor = ParameterDescriptor(
            description=declared.metadata["description"], read_only=True
        )
        if choices := declared.metadata["choices"]:
            descriptor.additional_constraints = "One of: " + ", ".join(map(str, choices))
        if within := declared.metadata["within"]:
            low, high = within
            if isinstance(declared.default, float):
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=float(low), to_value=float(high))
                ]
            else:
                descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        parameter = node.declare_parameter(declared.name, declared.default, descriptor)
        is_tuple = isinstance(declared.default, tuple)  # ROS hands arrays back as lists
        values[declared.name] = tuple(parameter.value or ()) if is_tuple else parameter.value
    return settings(**values)
