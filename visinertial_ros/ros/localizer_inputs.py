"""The localizer's subscriptions. Callbacks only hand bytes over; the worker decodes them."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import CameraInfo, Imu

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localization, Localizer
from visinertial_ros.recordings.images import depth_from_message, frame_from_message
from visinertial_ros.recordings.messages import Calibration, imu_row, stamp_s, transforms_in
from visinertial_ros.ros.diagnostics import TopicWatch
from visinertial_ros.ros.image_input import ImageInput, topic_or_default
from visinertial_ros.ros.lifecycle import ManagedNode, create_steady_timer
from visinertial_ros.ros.matched_input import POLL_S, MatchedInput
from visinertial_ros.ros.messages import IMU_QOS, now_s
from visinertial_ros.ros.optional import tf2_msgs, vision_msgs
from visinertial_ros.ros.worker import Worker
from visinertial_ros.vision.detections import Detections
from visinertial_ros.vision.frame import Frame

TF_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
TF_STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# Gets the frame, the answer, the image's header, and `time.monotonic()` at its arrival.
OnResult = Callable[[Frame, Localization, Any, float], None]


class Inputs:
    """Feeds a `Localizer` from topics.

    Attributes:
        unreadable: By kind of image, why the latest one could not be decoded.
        watches: Of the other topics without which there is no answer.
    """

    def __init__(
        self,
        node: ManagedNode,
        localizer: Localizer,
        worker: Worker,
        on_result: OnResult,
        person_classes: Sequence[str],
    ) -> None:
        self._node, self._localizer = node, localizer
        self._worker, self._on_result = worker, on_result
        # Images stay views of the bytes received, and the messages are those that bags give.
        self._deserialise = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr
        self.unreadable: dict[str, str] = {}
        self.watches: list[TopicWatch | MatchedInput] = []
        if localizer.settings.outside_detections:
            self._subscribe_to_detections(person_classes)
        for name in localizer.phones:
            on_imu = partial(self._on_imu, name)
            phone = MatchedInput(node, Imu, f"{name}/imu", on_imu, depth=IMU_QOS.depth)
            create_steady_timer(node, POLL_S, phone.match_publishers)
            self.watches.append(phone)
        if tf2_msgs:
            for topic, qos in (("/tf", TF_QOS), ("/tf_static", TF_STATIC_QOS)):
                add = partial(self._add_transforms, static=qos is TF_STATIC_QOS)
                self._subscribe(tf2_msgs.TFMessage, topic, add, qos)
        ImageInput(node, "depth", "compressedDepth", partial(self._on_image, "depth"))
        self.images = ImageInput(node, "image", "compressed", partial(self._on_image, "image"))
        beside = self.images.topic.rpartition("/")[0] + "/camera_info"
        topic = topic_or_default(node, "camera_info", beside)
        self._subscribe(CameraInfo, topic, self._calibrate, qos_profile_sensor_data)

    def _arrival_s(self) -> float:
        return now_s(self._node) or time.time()  # simulated time is 0 until /clock is heard

    def _subscribe(
        self, message_type: Any, topic: str, use: Callable[[Any], None], qos: QoSProfile
    ) -> None:
        """For what is said about the robot, which is worth keeping while the node is inactive."""

        def on_message(data: bytes) -> None:
            self._worker.put(lambda: use(self._decoded(message_type, data)))

        self._node.create_subscription(message_type, topic, on_message, qos, raw=True)

    def _subscribe_to_detections(self, classes: Sequence[str]) -> None:
        if vision_msgs is None:
            raise InputError("outside_detections needs vision_msgs, which is not installed.")

        def on_detections(message: Any) -> None:
            watch.heard()
            self._worker.put(
                lambda: self._localizer.add_detections(
                    stamp_s(message), people_in(message, classes)
                )
            )

        subscription = self._node.create_subscription(
            vision_msgs.Detection2DArray, "detections", on_detections, qos_profile_sensor_data
        )
        self.watches.append(watch := TopicWatch(self._node, subscription))

    def _decoded(self, message_type: type, data: bytes) -> Any:
        package = message_type.__module__.partition(".")[0]
        return self._deserialise(data, f"{package}/msg/{message_type.__name__}")

    def _on_imu(self, name: str, data: bytes) -> None:
        if self._node.active:
            self._worker.put(partial(self._add_imu, name, data, self._arrival_s()))

    def _on_image(self, kind: str, message_type: type, data: bytes) -> None:
        if self._node.active:
            arrival = self._arrival_s(), time.monotonic()
            add = partial(self._add_image, kind, message_type, data, *arrival)
            self._worker.put_newest(kind, add)

    def _add_image(
        self, kind: str, message_type: type, data: bytes, arrival_s: float, arrived_at_s: float
    ) -> None:
        message = self._decoded(message_type, data)
        localizer, frame_id = self._localizer, message.header.frame_id
        try:
            if kind == "depth":
                localizer.add_depth(
                    stamp_s(message), depth_from_message(message), frame_id=frame_id
                )
            else:
                frame = frame_from_message(message)
                if result := localizer.add_frame(frame, arrival_s=arrival_s, frame_id=frame_id):
                    self._on_result(frame, result, message.header, arrived_at_s)
        except InputError as error:
            self.unreadable[kind] = str(error)
        else:
            self.unreadable.pop(kind, None)

    def _add_imu(self, name: str, data: bytes, arrival_s: float) -> None:
        message = self._decoded(Imu, data)
        samples = ImuSamples.from_rows(np.array([imu_row(message)]))
        self._localizer.add_imu(name, samples, arrival_s=arrival_s, device=message.header.frame_id)

    def _calibrate(self, message: Any) -> None:
        self._localizer.calibrate(Calibration.from_message(message, self.images.topic))

    def _add_transforms(self, message: Any, *, static: bool) -> None:
        for transform in transforms_in(message, static=static):
            self._localizer.add_transform(transform)


def people_in(message: Any, classes: Sequence[str]) -> Detections:
    """Those of a `Detection2DArray` whose best class is a person, or that have no class."""
    boxes, scores = [], []
    for detection in message.detections:
        hypotheses = (result.hypothesis for result in detection.results)
        best = max(hypotheses, key=lambda hypothesis: hypothesis.score, default=None)
        if best is None or best.class_id.lower() in ("", *map(str.lower, classes)):
            box, centre = detection.bbox, detection.bbox.center.position
            half_x, half_y = box.size_x / 2, box.size_y / 2
            boxes.append(
                (centre.x - half_x, centre.y - half_y, centre.x + half_x, centre.y + half_y)
            )
            scores.append((best and best.score) or 1.0)
    return Detections.from_boxes(np.array(boxes), np.array(scores))
