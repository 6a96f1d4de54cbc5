"""The `pedestrian_odometry` node: `phone/imu` in; `phone/odom` and its companions out."""

import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Vector3, Vector3Stamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from std_msgs.msg import Float64, Header
from std_srvs.srv import Trigger
from threadpoolctl import threadpool_limits

from visinertial_ros.odometry.displacement import LiveDisplacement
from visinertial_ros.odometry.level_stream import Faults
from visinertial_ros.odometry.pedestrian import PedestrianOdometry
from visinertial_ros.odometry.reckoning import OdometryUpdate
from visinertial_ros.odometry.settings import DisplacementSettings
from visinertial_ros.recordings.calibration_file import read_calibration
from visinertial_ros.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Status
from visinertial_ros.ros.imu_inbox import ImuInbox
from visinertial_ros.ros.lifecycle import ManagedNode, create_steady_timer
from visinertial_ros.ros.messages import (
    diagonal_covariance,
    now_s,
    stamp_of,
    yaw_quaternion,
)
from visinertial_ros.ros.parameters import declare_settings
from visinertial_ros.ros.running import run_node
from visinertial_ros.settings import setting

_PATH_PERIOD_S, _PATH_SPACING_M = 1.0, 0.25
_FOREIGN_CLOCK_S = 3.0  # no batch is this late: such stamps come from another clock
_STALLED_S = 6.0  # longer than samples are ever held back
_FAULT_MEMORY_S = 5.0
_UNMEASURED = 1e6  # the variance of height, tilt and their rates
_QUEUE = 100  # a late batch brings seconds of updates at once


@dataclass(frozen=True, kw_only=True)
class OdometryNodeSettings(DisplacementSettings):
    calibration: str = setting("", "File from `visinertial calibrate`; empty for a stranger.")
    odom_frame: str = setting("phone_odom", "Level frame at the place where the walk began.")
    base_frame: str = setting("phone_carrier", "Frame of the walker, with x the way they go.")
    update_rate_hz: float = setting(
        5.0, "How often samples are processed. Higher costs more CPU.", within=(1.0, 10.0)
    )
    path_poses: int = setting(
        400, "The path keeps this many poses, 25 cm apart.", within=(1, 10_000)
    )


class PedestrianOdometryNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("pedestrian_odometry")
        self._settings = declare_settings(self, OdometryNodeSettings)
        file = self._settings.calibration
        self._calibration = read_calibration(Path(file).expanduser()) if file else None
        self.reset()
        self._odometry_publisher = self.create_publisher(Odometry, "phone/odom", _QUEUE)
        self._distance_publisher = self.create_publisher(Float64, "phone/distance", 10)
        self._path_publisher = self.create_publisher(PathMessage, "phone/path", 1)
        self._displacement_publisher = self.create_publisher(
            Vector3Stamped, "phone/displacement", 10
        )
        self._imu = ImuInbox(self, "phone/imu")
        self.create_service(Trigger, "~/reset", self._on_reset)
        create_steady_timer(self, 1 / self._settings.update_rate_hz, self._process)
        create_steady_timer(self, _PATH_PERIOD_S, self._publish_path)
        Diagnostics(self, self._status)
        self.autostart()

    def reset(self) -> None:
        self._odometry = PedestrianOdometry(self._calibration)
        self._displacement = LiveDisplacement(self._settings.method)
        self._path: deque[PoseStamped] = deque(maxlen=self._settings.path_poses)
        self._clock_offset_s = 0.0
        self._samples_since_update = 0
        self._waiting_since_s = self._faulted_at_s = 0.0
        self._known_faults = Faults()

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._imu.take()
        self.reset()
        response.success, response.message = True, "Position, distance and path start from zero."
        return response

    def _process(self) -> None:
        samples = self._imu.take()
        if not len(samples) or not self.active:
            return
        self._follow_clock(samples.t[-1])
        updates = self._odometry.push(samples)
        self._displacement.push(samples)
        if not self._samples_since_update:
            self._waiting_since_s = time.monotonic()
        self._samples_since_update = 0 if updates else self._samples_since_update + len(samples)
        # Updates from before a clock jump have no true stamp. Later ones carry their distance.
        earliest_s, latest_s = samples.t[-1] - 60, samples.t[-1] + _FOREIGN_CLOCK_S
        for update in updates:
            if earliest_s < update.t < latest_s:
                self._publish_odometry(update)
        if updates:
            self._distance_publisher.publish(Float64(data=updates[-1].distance_m))
            self._publish_displacement()

    def _follow_clock(self, newest_s: float) -> None:
        """Keep the phone's stamps if they are on the node's clock; otherwise move them onto it."""
        now = now_s(self)
        if now and abs(now - newest_s) < _FOREIGN_CLOCK_S:
            self._clock_offset_s = 0.0
        elif now and abs(now - newest_s - self._clock_offset_s) > _FOREIGN_CLOCK_S:
            self._clock_offset_s = now - newest_s

    def _header(self, t: float) -> Header:
        return Header(stamp=stamp_of(t + self._clock_offset_s), frame_id=self._settings.odom_frame)

    def _publish_odometry(self, update: OdometryUpdate) -> None:
        message = odometry_message(update, self._header(update.t), self._settings.base_frame)
        self._odometry_publisher.publish(message)
        last = self._path[-1].pose.position if self._path else None
        if last is None or np.hypot(*(update.position_m - (last.x, last.y))) >= _PATH_SPACING_M:
            self._path.append(PoseStamped(header=message.header, pose=message.pose.pose))

    def _publish_path(self) -> None:
        if self.active and self._path and self._path_publisher.get_subscription_count():
            self._path_publisher.publish(
                PathMessage(header=self._path[-1].header, poses=self._path)
            )

    def _publish_displacement(self) -> None:
        wanted = self._displacement_publisher.get_subscription_count()
        if wanted and (latest := self._displacement.latest()):
            x, y, z = latest[1].tolist()
            message = Vector3Stamped(header=self._header(latest[0]), vector=Vector3(x=x, y=y, z=z))
            self._displacement_publisher.publish(message)

    def _status(self) -> Status:
        latest, faults = self._odometry.latest, self._odometry.faults
        if faults != self._known_faults:
            self._known_faults, self._faulted_at_s = faults, time.monotonic()
        values = {
            "distance_m": round(latest.distance_m if latest else 0.0, 2),
            "stride_scale": round(self._odometry.calibration.scale, 3),
            "clock_offset_s": round(self._clock_offset_s, 3),
            **vars(faults),
        }
        return Status(*self._verdict(), values)

    def _verdict(self) -> tuple[bytes, str]:
        latest = self._odometry.latest
        if silence := self._imu.watch.silence():
            return WARN, silence
        if problem := self._odometry.problem:
            return ERROR, f"IMU samples are refused: {problem}."
        if time.monotonic() - self._faulted_at_s < _FAULT_MEMORY_S:
            return (
                WARN,
                f"The IMU stream is broken; no distance is added there ({self._known_faults}).",
            )
        if self._samples_since_update and time.monotonic() - self._waiting_since_s > _STALLED_S:
            return ERROR, "IMU samples arrive but their stamps hardly advance: check the source."
        if latest is None:
            return OK, "Waiting for the first second of samples."
        if not latest.has_gyroscope:
            return WARN, "The gyroscope reads zero: distance is measured, but not direction."
        return OK, "Walking." if latest.speed_mps else "Waiting for movement."


def odometry_message(update: OdometryUpdate, header: Header, base_frame: str) -> Odometry:
    """The pose in the header's frame, and the twist in the walker's, whose x is their heading."""
    x, y = update.position_m.tolist()
    message = Odometry(header=header, child_frame_id=base_frame)
    message.pose.pose = Pose(
        position=Point(x=x, y=y), orientation=yaw_quaternion(update.heading_rad)
    )
    message.pose.covariance = diagonal_covariance(
        *[update.position_variance_m2] * 2, *[_UNMEASURED] * 3, update.heading_variance_rad2
    )
    message.twist.twist.linear.x = float(np.hypot(*update.velocity_mps))
    message.twist.covariance = diagonal_covariance(
        *[update.velocity_variance_m2ps2] * 2, *[_UNMEASURED] * 4
    )
    return message


def main() -> None:
    threadpool_limits(1)  # BLAS workers would spin between updates, at ten times the work's cost
    run_node(PedestrianOdometryNode)


if __name__ == "__main__":
    main()
