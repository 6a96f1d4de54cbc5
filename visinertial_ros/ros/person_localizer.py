"""The `person_localizer` executable."""

from rclpy.node import Node

from visinertial_ros.ros.running import run_node


def _create() -> Node:
    # The import takes seconds. In here, Ctrl-C during it ends the process as cleanly as later.
    from visinertial_ros.ros.localizer_node import PersonLocalizer

    return PersonLocalizer()


def main() -> None:
    run_node(_create)


if __name__ == "__main__":
    main()
