"""The `person_localizer` node: topics in, the core in a thread, topics out."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from visinertial_ros.errors import InputError
from visinertial_ros.localizer import Localization, Localizer
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.ros.diagnostics import Diagnostics
from visinertial_ros.ros.lifecycle import ManagedNode, create_steady_timer
from visinertial_ros.ros.localizer_health import Health
from visinertial_ros.ros.localizer_inputs import Inputs
from visinertial_ros.ros.localizer_outputs import Outputs
from visinertial_ros.ros.messages import stamp_of
from visinertial_ros.ros.optional import missing_features
from visinertial_ros.ros.parameters import declare_settings
from visinertial_ros.ros.worker import Worker
from visinertial_ros.settings import setting
from visinertial_ros.vision.frame import Frame

WATCH_PERIOD_S = 0.5


@dataclass(frozen=True, kw_only=True)
class LocalizerNodeSettings(LocalizerSettings):
    phones: tuple[str, ...] = setting(("phone",), "Each NAME is a phone that is heard on NAME/imu.")
    person_classes: tuple[str, ...] = setting(
        ("person", "pedestrian", "0"), "Which class ids of outside detections are people."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.phones or len(set(self.phones)) < len(self.phones):
            raise InputError(f"phones is {list(self.phones)}; it needs names that differ.")
        for name in self.phones:
            try:
                validate_topic_name(name)
            except InvalidTopicNameException as error:
                raise InputError(f"The phone {name!r} cannot name a topic.") from error


class PersonLocalizer(ManagedNode):
    def __init__(self) -> None:
        super().__init__("person_localizer")
        settings = declare_settings(self, LocalizerNodeSettings)
        self._localizer = localizer = Localizer(settings)
        for name in settings.phones:
            localizer.add_phone(name)
            self.create_service(Trigger, f"{name}/release", partial(self._on_release, name))
        self.create_service(Trigger, "~/reset", self._on_reset)
        self._outputs, self._worker = Outputs(self, settings.phones), Worker()
        self._health = Health(self, localizer, self._worker)
        inputs = Inputs(self, localizer, self._worker, self._on_result, settings.person_classes)
        Diagnostics(self, partial(self._health.status, inputs))
        create_steady_timer(self, WATCH_PERIOD_S, self._watch)
        for lack in missing_features():
            self.get_logger().info(lack)
        self.autostart()

    def reset(self) -> None:
        with self._worker.lock:
            self._localizer.reset()

    def destroy_node(self) -> None:
        self._worker.close()
        super().destroy_node()

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.reset()
        response.success, response.message = True, "Every track and every phone starts afresh."
        return response

    def _on_release(
        self, name: str, _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        with self._worker.lock:
            self._localizer.release(name)
        response.success, response.message = True, f"The carrier of {name} is forgotten."
        return response

    def _on_result(
        self, frame: Frame, result: Localization, header: Any, arrived_at_s: float
    ) -> None:
        """Runs in the worker. Consumers pair by stamp, so it must not pass through a float."""
        stamp = Time(sec=header.stamp.sec, nanosec=header.stamp.nanosec)
        if result.t != frame.t:
            stamp = stamp_of(result.t)
        if self.active:
            camera = Header(stamp=stamp, frame_id=result.viewpoint.camera_frame_id)
            self._outputs.publish(frame, result, camera)
        self._health.note(result, arrived_at_s)

    def _watch(self) -> None:
        self._worker.check()
        if self.active and self._health.blind:
            self._outputs.publish_blindness()
