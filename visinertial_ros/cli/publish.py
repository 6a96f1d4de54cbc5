"""`visinertial publish`."""

import click

from visinertial_ros.cli.options import seed_option

CUT_S = 1.0  # between two showings: long enough that no track is carried across


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--people", type=click.IntRange(1, 20), default=4, help="How many walk about.")
@click.option("--seconds", type=click.FloatRange(2, 120), default=20.0, help="Length of the loop.")
@seed_option
@click.argument("ros_args", nargs=-1, type=click.UNPROCESSED)
def publish(people: int, seconds: float, seed: int, ros_args: tuple[str, ...]) -> None:
    """Publish a simulated camera and phone as ROS topics, in a loop, until Ctrl-C."""
    require_ros()
    import numpy as np
    from rclpy.node import Node

    from visinertial_ros.ros.running import run_node
    from visinertial_ros.simulation.film import Film
    from visinertial_ros.simulation.live import Player
    from visinertial_ros.simulation.settings import SceneSettings

    def create() -> Node:
        settings = SceneSettings(people=people, seconds=seconds, frame_rate_hz=20.0, width_px=960)
        node, rng = Node("simulated_scene"), np.random.default_rng(seed)
        player = Player(node, Film(settings, rng), compressed=True)

        def show() -> None:
            player.play()
            timer.reset()

        timer = node.create_timer(CUT_S, show)
        return node

    run_node(create)  # rclpy reads `ros_args` from the command line itself


def require_ros() -> None:
    from importlib.util import find_spec

    if find_spec("rclpy") is None:
        raise click.ClickException(
            "This needs ROS 2: source its setup.bash, or `pip install '.[ros]'`."
        )
