"""Runs a node as the process a user would start, and talks to it over real DDS."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Imu

from visinertial_ros.ros.messages import stamp_of

PATIENCE_S = 90  # only a failing test waits this long
_numbers = itertools.count()


class NodeProcess:
    def __init__(self, executable, namespace, parameters, ros_args, log_file):
        command = [Path(sys.executable).parent / executable, "--ros-args", *ros_args]
        command += ["-r", f"__ns:={namespace}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={str(value).lower() if isinstance(value, bool) else value}"]
        self._log_path = Path(log_file.name)
        self.process = subprocess.Popen(command, stdout=log_file, stderr=subprocess.STDOUT)

    @property
    def log(self):
        return self._log_path.read_text()

    def interrupt(self):
        """Ctrl-C; returns the exit status."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(PATIENCE_S)


class Probe:
    """A node in a namespace of its own, which relative topic and service names resolve in."""

    def __init__(self, context):
        self.namespace = f"/test_{os.getpid()}_{next(_numbers)}"
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")

    @contextmanager
    def running(self, executable, parameters=None, ros_args=()):
        """Start an installed executable in this namespace; it does not outlive the block."""
        with tempfile.NamedTemporaryFile() as log_file:
            node = NodeProcess(executable, self.namespace, parameters or {}, ros_args, log_file)
            try:
                yield node
            finally:
                node.process.kill()
                node.process.wait()
                print(node.log)  # pytest shows it when the test fails

    def listen(self, message_type, topic, qos=1000):
        """A list that fills with the topic's messages while the probe waits."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def publisher(self, message_type, topic, qos=1000):
        """A publisher, once somebody has subscribed to it."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        self.wait_until(publisher.get_subscription_count, f"a subscriber to {topic}")
        self.spin(0.5)  # the subscriber discovers us a moment after we discover it
        return publisher

    def call(self, service_type, name, **fields):
        client = self.node.create_client(service_type, name)
        self.wait_until(client.service_is_ready, f"the service {name}")
        self.spin(0.2)
        future = client.call_async(service_type.Request(**fields))
        self.wait_until(future.done, f"an answer from {name}")
        self.node.destroy_client(client)
        return future.result()

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left_s := end - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left_s)

    def wait_until(self, condition, what, meanwhile=None):
        """The first true value of `condition()`. `meanwhile()` is called between attempts."""
        end = time.monotonic() + PATIENCE_S
        while not (value := condition()):
            assert time.monotonic() < end, f"gave up waiting for {what}"
            if meanwhile:
                meanwhile()
            self.spin(0.05)
        return value

    def wait_for_diagnostic(self, text, meanwhile=None):
        """The next status from this namespace whose message contains `text`."""
        self._diagnostics.clear()

        def found():
            statuses = [status for array in self._diagnostics for status in array.status]
            ours = [status for status in statuses if f"{self.namespace[1:]}/" in status.name]
            return next((status for status in ours if text in status.message), None)

        return self.wait_until(found, f"a diagnostic with {text!r}", meanwhile)


@contextmanager
def open_probe():
    context = rclpy.Context()
    rclpy.init(context=context)
    probe = Probe(context)
    try:
        yield probe
    finally:
        probe.executor.shutdown()
        probe.node.destroy_node()
        context.try_shutdown()


def imu_message(row):
    """The message for t, ax, ay, az, gx, gy, gz."""
    message = Imu()
    acc, gyro = message.linear_acceleration, message.angular_velocity
    t, acc.x, acc.y, acc.z, gyro.x, gyro.y, gyro.z = map(float, row)
    message.header.stamp = stamp_of(t)
    return message
