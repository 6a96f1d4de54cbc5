"""The options of the commands that read one phone's recording."""

import click

from visinertial_ros.cli.options import EXISTING

file_argument = click.argument("file", type=EXISTING)
topic_option = click.option("--topic", help="Which Imu topic, if FILE is a bag with several.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print a JSON object.")
plot_option = click.option("--plot/--no-plot", default=True, help="Draw the result.")
