"""Nodes as processes that leave a robot's own topics alone."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count

import psutil

OWN_TF = ("-r", "/tf:=tf", "-r", "/tf_static:=tf_static")

_numbers = count()


def own_namespace() -> str:
    """A new one. Nodes that start after this call stay on this machine, unless told otherwise."""
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    return f"/benchmark_{os.getpid()}_{next(_numbers)}"


@contextmanager
def started(
    node: str, namespace: str, parameters: Mapping[str, object] | None = None
) -> Iterator[psutil.Popen]:
    command = [sys.executable, "-m", f"visinertial_ros.ros.{node}", "--ros-args"]
    command += ["-r", f"__ns:={namespace}", *OWN_TF, "--log-level", "fatal"]
    for name, value in (parameters or {}).items():
        command += ["-p", f"{name}:={value}"]
    with psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.terminate()
