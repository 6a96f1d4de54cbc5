"""The `person_localizer` executable."""

from rclpy.node import Node

from visinertial_ros.ros.running import run_node
from visinertial_ros.startup import lasting_imports


def _create() -> Node:
    # The import takes seconds. In here, Ctrl-C during it ends the process as cleanly as later.
    with lasting_imports():
        from visinertial_ros.ros.localizer_node import PersonLocalizer

    return PersonLocalizer()


def main() -> None:
    run_node(_create)


if __name__ == "__main__":
    main()
