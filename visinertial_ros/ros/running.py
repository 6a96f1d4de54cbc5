"""What every node's `main` does."""

import sys
from collections.abc import Callable
from contextlib import suppress

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

from visinertial_ros.errors import InputError


def run_node(create: Callable[[], Node]) -> None:
    """Spin a node until Ctrl-C, which exits 0. Bad settings exit 1 with one line."""
    rclpy.init()
    node = None
    try:
        with suppress(KeyboardInterrupt, ExternalShutdownException):
            node = create()
            rclpy.spin(node)
    except (InputError, ParameterException) as error:
        sys.exit(f"Error: {error}")
    except Exception:
        if rclpy.ok():  # otherwise Ctrl-C took the context away under a callback
            raise
    finally:
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()
