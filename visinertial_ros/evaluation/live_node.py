"""Frame rate and latency of the `person_localizer` process, fed over DDS in real time."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.tables import markdown
from visinertial_ros.recordings.messages import stamp_s
from visinertial_ros.ros.messages import now_s
from visinertial_ros.simulation.live import Film, Player, watchable_scene
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.simulation.signals import Rng

PATIENCE_S = 300.0  # the first start exports the detector
REPORT_S = 2.2  # by then the node has reported on all that came before
WARM_UP_FRAMES = 5
OWN_TF = ("-r", "/tf:=tf", "-r", "/tf_static:=tf_static")  # a robot's own must not be disturbed
HEADER = ["Images", "Tracked per second", "Dropped", "Poses", "Latency: median, ms"]
HEADER += ["95th percentile, ms", "Node's CPU, cores", "Memory, MB"]


def live_table(settings: SceneSettings, rng: Rng) -> str:
    """Latency runs from when an image is due to be sent until its pose is back."""
    film = Film(watchable_scene(settings, rng), settings, rng)
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    rclpy.init(args=[])
    try:
        return markdown(HEADER, [_row(film, settings, compressed=c) for c in (False, True)])
    finally:
        rclpy.try_shutdown()


def _row(film: Film, settings: SceneSettings, *, compressed: bool) -> list[object]:
    namespace = f"/benchmark_{os.getpid()}_{int(compressed)}"
    node = Node("benchmark", namespace=namespace, cli_args=["--ros-args", *OWN_TF])
    listener, player = _Listener(node), Player(node, film, compressed=compressed)
    with _spinning(node), _localizer(namespace) as process:
        _wait_until(player.images.get_subscription_count, process)
        time.sleep(1)  # the node discovers us a moment after we discover it
        player.play(WARM_UP_FRAMES)
        _wait_until(lambda: listener.frames, process)
        time.sleep(REPORT_S)
        frames, cpu_s = listener.frames, sum(process.cpu_times()[:2])
        player.play()
        cores = (sum(process.cpu_times()[:2]) - cpu_s) / settings.seconds
        time.sleep(REPORT_S)
        frames, memory_mb = listener.frames - frames, process.memory_info().rss // 10**6
    latencies_ms = listener.latencies_ms
    return [
        "JPEG" if compressed else "bgr8",
        frames / settings.seconds,
        len(film.times_s) - frames,
        len(latencies_ms),
        *(np.percentile(latencies_ms, [50, 95]).round(1) if latencies_ms else ["no lock"] * 2),
        cores,
        memory_mb,
    ]


class _Listener:
    def __init__(self, node: Node) -> None:
        self.frames = 0
        self.latencies_ms: list[float] = []
        self._node = node
        node.create_subscription(PoseStamped, "person/pose", self._on_pose, 100)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def _on_pose(self, message: PoseStamped) -> None:
        self.latencies_ms.append(1000 * (now_s(self._node) - stamp_s(message)))

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if f"/{status.name}".startswith(f"{self._node.get_namespace()}/"):
                self.frames = next(int(v.value) for v in status.values if v.key == "frames")


@contextmanager
def _spinning(node: Node) -> Iterator[None]:
    executor, done = SingleThreadedExecutor(), threading.Event()
    executor.add_node(node)

    def spin() -> None:
        while not done.is_set() and rclpy.ok():
            executor.spin_once(timeout_sec=0.1)

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        node.destroy_node()


@contextmanager
def _localizer(namespace: str) -> Iterator[psutil.Popen]:
    command = [sys.executable, "-m", "visinertial_ros.ros.person_localizer", "--ros-args"]
    command += ["-r", f"__ns:={namespace}", *OWN_TF, "--log-level", "error"]
    with psutil.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.terminate()


def _wait_until(condition: Callable[[], object], process: psutil.Popen) -> None:
    end_s = time.monotonic() + PATIENCE_S
    while not condition():
        if process.poll() is not None or time.monotonic() > end_s:
            raise InputError("person_localizer did not come up; see its messages above.")
        time.sleep(0.5)
