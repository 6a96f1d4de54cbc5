"""The `phone_bridge` node: a phone in, `phone/imu` out."""

from functools import partial

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu

from visinertial_ros.bridge.phones import Batch, Feedback, PhoneReport, Phones
from visinertial_ros.bridge.server import BridgeServer
from visinertial_ros.bridge.settings import BridgeSettings
from visinertial_ros.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Status
from visinertial_ros.ros.lifecycle import ManagedNode
from visinertial_ros.ros.messages import IMU_QOS, now_s, stamp_of
from visinertial_ros.ros.parameters import declare_settings
from visinertial_ros.ros.running import run_node

NOT_MEASURED = -1.0  # REP 145, as the first entry of a covariance; all zeros mean "unknown"
SILENCE_S = 2.5  # Sensor Logger posts a batch a second, and one may be late


class PhoneBridge(ManagedNode):
    def __init__(self) -> None:
        super().__init__("phone_bridge")
        self._settings = declare_settings(self, BridgeSettings)
        self._phones = Phones(
            self._settings, self._publish, partial(now_s, self), listening=lambda: self.active
        )
        # Reliable, so that subscribers of either kind hear it.
        self._imu_publishers = {
            name: self.create_publisher(Imu, f"{name}/imu", IMU_QOS.depth)
            for name in self._settings.phones
        }
        for name in self._settings.phones:
            on_status = partial(self._on_status, name)
            self.create_subscription(
                DiagnosticStatus, f"{name}/status", on_status, qos_profile_sensor_data
            )
        Diagnostics(self, self._check)
        self._server = BridgeServer(self._settings, self._phones)
        self.autostart()
        # Not through the logger: /rosout would carry the token into every bag.
        print(self._server.invitation.as_text(), flush=True)

    def reset(self) -> None:
        self._phones.reset()

    def destroy_node(self) -> None:
        self._server.close()
        super().destroy_node()

    def _publish(self, batch: Batch) -> None:
        """Runs in the server's thread."""
        message = Imu()
        message.header.frame_id = batch.frame_id
        message.orientation_covariance[0] = NOT_MEASURED
        if not batch.has_gyroscope:
            message.angular_velocity_covariance[0] = NOT_MEASURED
        acc, gyro = message.linear_acceleration, message.angular_velocity
        try:
            for row in batch.samples.rows.tolist():
                t, acc.x, acc.y, acc.z, gyro.x, gyro.y, gyro.z = row
                message.header.stamp = stamp_of(t)
                self._imu_publishers[batch.phone].publish(message)
        except RuntimeError:
            if self.context.ok():  # otherwise Ctrl-C came in mid-batch
                raise

    def _on_status(self, name: str, status: DiagnosticStatus) -> None:
        state = next((pair.value for pair in status.values if pair.key == "state"), "unheard")
        self._phones.tell(Feedback(name, state, status.message))

    def _check(self) -> Status:
        if now_s(self) == 0:
            return Status(ERROR, "use_sim_time is set, but nothing has come on /clock.")
        reports = {
            name: report
            for name in self._settings.phones
            if (report := self._phones.report(name)) and report.silent_s < self._settings.hold_s
        }
        complaints = [f"{name}: {text}" for name, r in reports.items() if (text := _complaint(r))]
        if refusal := self._server.routes.recent_refusal:
            complaints.append(f'A phone was turned away: "{refusal}"')
        if not reports and not complaints:
            page = self._server.invitation.page_url.partition("#")[0]
            complaints.append(
                "No phone is sharing. Scan the QR code that this node printed when it started; "
                f"the phone has to reach {page}"
            )
        values = {
            f"{name}/{key}": value
            for name, report in reports.items()
            for key, value in (
                ("frame_id", report.frame_id),
                ("rate_hz", round(report.rate_hz)),
                ("clock_jumps", report.clock_jumps),
            )
        }
        if complaints:
            return Status(WARN, " ".join(complaints), values)
        return Status(OK, f"Sharing: {', '.join(reports)}.", values)


def _complaint(report: PhoneReport) -> str:
    if report.silent_s > SILENCE_S:
        return f"Nothing for {report.silent_s:.0f} s. Keep its screen on and its Wi-Fi in range."
    if not report.problem and report.rate_hz and not report.has_gyroscope:
        return "It has no gyroscope, so finding its carrier takes longer."
    return report.problem


def main() -> None:
    run_node(PhoneBridge)


if __name__ == "__main__":
    main()
