"""The nodes as processes, fed over DDS in real time."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain

import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.speed.episodes import CUT_S, RECOVERY_S, Episode, periods
from visinertial_ros.evaluation.speed.processes import OWN_TF, own_namespace, started
from visinertial_ros.evaluation.tables import markdown
from visinertial_ros.recordings.messages import stamp_s
from visinertial_ros.ros.messages import now_s
from visinertial_ros.simulation.film import Film
from visinertial_ros.simulation.live import Player
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.simulation.signals import Rng

NODES = ("person_localizer", "pedestrian_odometry")
PATIENCE_S = 300.0  # the first start exports the detector
REPORT_S = 2.2  # by then the node has reported on all that came before
WARM_UP_FRAMES = 5
COSTS = ["Latency: median, ms", "95th percentile, ms", "Localizer: cores", "MB"]
COSTS += ["Odometry: cores", "MB"]


def live_table(settings: SceneSettings, rng: Rng) -> str:
    """Latency runs from when an image is due to be sent until its pose is back."""
    film, rows = Film(settings, rng), []
    for name, compressed in (("bgr8", False), ("JPEG", True)):
        with _bench(film, compressed=compressed) as bench:
            frames = bench.frames
            bench.play(Episode(film, 0.0, range(0), range(0)))
            costs = bench.costs()
            time.sleep(REPORT_S)
            rows.append([name, bench.ready_s, (bench.frames - frames) / settings.seconds, *costs])
    return markdown(["Images", "Ready, s", "Tracked per second", *COSTS], rows)


def live_soak_table(minutes: float, rng: Rng) -> str:
    first, *later = periods(minutes, rng)
    with _bench(first[0].film, compressed=True) as bench:
        rows, began_s = [], time.monotonic()
        for episodes in chain([first], later):
            found = 0
            for episode in episodes:
                found += bench.play(episode) > RECOVERY_S
                time.sleep(CUT_S)
            elapsed = (time.monotonic() - began_s) / 60
            rows.append([elapsed, f"{found} of {len(episodes)}", *bench.costs()])
    return markdown(["Minutes", "Found again", *COSTS], rows)


class _Bench:
    """Plays to the nodes, and listens to them.

    Attributes:
        ready_s: From the start of both processes until the localizer listened for images.
        frames: How many it has tracked, as of its last report.
    """

    def __init__(self, node: Node, player: Player, processes: list[psutil.Popen]) -> None:
        self._node, self._player, self._processes = node, player, processes
        self.frames, self._behind_s, self._posed_s = 0, 0.0, 0.0
        self._latencies_ms: list[float] = []
        self._usage = self._used()
        node.create_subscription(PoseStamped, "person/pose", self._on_pose, 100)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self.ready_s = self._wait_until(player.images.get_subscription_count)
        time.sleep(1)  # the node discovers us a moment after we discover it
        player.play(WARM_UP_FRAMES)
        self._wait_until(lambda: self.frames)
        time.sleep(REPORT_S)
        self.costs()

    def play(self, episode: Episode) -> float:
        """Returns how far into the episode the last pose came."""
        began_s, self._behind_s, self._player.film = (
            time.monotonic(),
            episode.behind_s,
            episode.film,
        )
        self._player.play(behind_s=episode.behind_s, blind=episode.blind, deaf=episode.deaf)
        return self._posed_s - began_s

    def costs(self) -> list[object]:
        """The `COSTS` since the last call."""
        latencies_ms, self._latencies_ms = self._latencies_ms, []
        before, self._usage = self._usage, self._used()
        wall_s, *cpu_s = self._usage - before
        costs = list(np.percentile(latencies_ms, [50, 95])) if latencies_ms else ["no lock"] * 2
        for process, used_s in zip(self._processes, cpu_s, strict=True):
            costs += [f"{used_s / wall_s:.2f}", process.memory_info().rss // 10**6]
        return costs

    def _used(self) -> np.ndarray:
        return np.array([time.monotonic(), *(sum(p.cpu_times()[:2]) for p in self._processes)])

    def _wait_until(self, condition: Callable[[], object]) -> float:
        began_s = time.monotonic()
        while not condition():
            ended = any(process.poll() is not None for process in self._processes)
            if ended or time.monotonic() > began_s + PATIENCE_S:
                raise InputError("A node did not come up; see its messages above.")
            time.sleep(0.05)
        return time.monotonic() - began_s

    def _on_pose(self, message: PoseStamped) -> None:
        self._latencies_ms.append(1000 * (now_s(self._node) - self._behind_s - stamp_s(message)))
        self._posed_s = time.monotonic()

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if f"/{status.name}".startswith(f"{self._node.get_namespace()}/{NODES[0]}"):
                self.frames = next(int(v.value) for v in status.values if v.key == "frames")


@contextmanager
def _bench(film: Film, *, compressed: bool) -> Iterator[_Bench]:
    namespace = own_namespace()
    rclpy.init(args=[])
    with ExitStack() as stack:
        stack.callback(rclpy.try_shutdown)
        node = Node("benchmark", namespace=namespace, cli_args=["--ros-args", *OWN_TF])
        player = Player(node, film, compressed=compressed)
        stack.enter_context(_spinning(node))
        yield _Bench(node, player, [stack.enter_context(started(n, namespace)) for n in NODES])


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
