"""Small conversions between ROS messages and the core's numbers."""

import math
from array import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image, Imu
from std_msgs.msg import Header

# A best-effort subscriber hears reliable and best-effort publishers alike. The depth holds
# seconds of samples, so none is lost while a callback is busy or a batch arrives at once.
IMU_QOS = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)
_NS_PER_S = 1_000_000_000


def seconds_of(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec / _NS_PER_S)


def stamp_of(seconds: float) -> Time:
    """The stamp of a time, or the nearest one that a message can hold."""
    nanoseconds = round(min(max(seconds, 0), 2**31 - 1) * _NS_PER_S)
    return Time(sec=nanoseconds // _NS_PER_S, nanosec=nanoseconds % _NS_PER_S)


def now_s(node: Node) -> float:
    """The node's time: simulated under `use_sim_time`, and then 0 until /clock is heard."""
    return float(node.get_clock().now().nanoseconds / _NS_PER_S)


def imu_row(message: Imu, arrival_s: float) -> tuple[float, ...]:
    """t, ax, ay, az, gx, gy, gz. A message that has no stamp takes `arrival_s`.

    A covariance of -1 ("not measured") is ignored, as phone bridges set it on valid data.
    """
    acc, gyro = message.linear_acceleration, message.angular_velocity
    t = seconds_of(message.header.stamp) or arrival_s
    return t, acc.x, acc.y, acc.z, gyro.x, gyro.y, gyro.z


def yaw_quaternion(yaw_rad: float) -> Quaternion:
    return Quaternion(z=math.sin(yaw_rad / 2), w=math.cos(yaw_rad / 2))


def diagonal_covariance(*variances: float) -> list[float]:
    """The 36 entries of a covariance over x, y, z, roll, pitch and yaw."""
    return [float(variances[i // 6]) if i % 7 == 0 else 0.0 for i in range(36)]


def image_message(bgr: np.ndarray, header: Header) -> Image:
    height, width, _ = bgr.shape
    message = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    message.data = array("B", bgr.tobytes())  # any other type is checked byte by byte
    return message
