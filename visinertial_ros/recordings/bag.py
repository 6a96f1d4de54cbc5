"""ROS 2 and ROS 1 bags, streamed without ROS."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.positioning.transforms import Transform
from visinertial_ros.recordings.ahead import read_ahead
from visinertial_ros.recordings.bag_files import DAMAGE, open_files
from visinertial_ros.recordings.bag_paths import is_bag
from visinertial_ros.recordings.images import depth_from_message, frame_from_message
from visinertial_ros.recordings.messages import Calibration, imu_row, stamp_s, transforms_in
from visinertial_ros.vision.frame import Frame

__all__ = ["Bag", "Calibration", "Depth", "Entry", "Topic", "is_bag"]

logger = logging.getLogger(__name__)

IMU = "sensor_msgs/msg/Imu"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TF = "tf2_msgs/msg/TFMessage"
IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
FRAMES_AHEAD = 3
GIVE_UP_AFTER = 30  # unreadable messages at the start of a topic: a second of video


@dataclass(frozen=True)
class Topic:
    type: str
    count: int


@dataclass(frozen=True, eq=False)
class Depth:
    """A depth image: its header's stamp, and (H, W) metres that are NaN where unknown."""

    t: float
    metres: np.ndarray


@dataclass(frozen=True, eq=False)
class Entry:
    """One message. `value` keeps the header's stamp; `received_s` is the recorder's clock."""

    topic: str
    received_s: float
    value: Frame | ImuSamples | Calibration | Depth | list[Transform]
    frame_id: str


class Bag:
    """A bag's topics and messages. Damage is logged as a warning, and the rest is read.

    Attributes:
        topics: those with messages, by name.
        start_s, duration_s: by the recorder's clock.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with ExitStack() as resources:
            self._files = [file for file in open_files(path, resources) if file.counts]
            self._resources = resources.pop_all()
        self.topics: dict[str, Topic] = {}
        for channel, count in sorted(sum((f.counts for f in self._files), Counter()).items()):
            if channel.encoding in ("cdr", "ros1"):
                self.topics[channel.topic] = Topic(channel.type, count)
        self.start_s = self._files[0].span_ns[0] / 1e9
        self.duration_s = max(file.span_ns[1] for file in self._files) / 1e9 - self.start_s

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    def topics_of(self, *types: str) -> list[str]:
        return [name for name, topic in self.topics.items() if topic.type in types]

    def imu_topic(self, name: str | None = None) -> str:
        """The Imu topic of that name, or the only one."""
        return self._chosen("Imu", name, self.topics_of(IMU))

    def camera_topic(self, name: str | None = None) -> str:
        """The image topic of that name, or that of the only camera. Depth is no camera."""
        topics = self.topics_of(*IMAGES)
        if name is None:
            fullest_first = sorted(topics, key=lambda topic: -self.topics[topic].count)
            by_camera: dict[str, str] = {}
            for topic in fullest_first:
                if "depth" not in topic.lower().replace("depth_cam", ""):
                    by_camera.setdefault(topic.removesuffix("/compressed"), topic)
            topics = sorted(by_camera.values())
        return self._chosen("camera image", name, topics)

    def camera_info_topic(self, camera_topic: str) -> str | None:
        """The CameraInfo beside an image topic, where image_transport puts it."""
        namespace = camera_topic.removesuffix("/compressed").rpartition("/")[0]
        topics = self.topics_of(CAMERA_INFO)
        beside = [topic for topic in topics if topic.rpartition("/")[0] == namespace]
        if not beside and len(self.topics_of(*IMAGES)) == 1:
            beside = topics
        return beside[0] if len(beside) == 1 else None

    def read(self, topics: Collection[str], *, depth_topic: str | None = None) -> Iterator[Entry]:
        """Image, Imu, CameraInfo and TF topics in the order received. Images are decoded ahead."""
        return chain.from_iterable(self.batches(topics, depth_topic=depth_topic))

    def batches(
        self, topics: Collection[str], *, depth_topic: str | None = None
    ) -> Iterator[list[Entry]]:
        """The same, in lists that end with an image at the latest."""
        camera = next((topic for topic in topics if self.topics[topic].type in IMAGES), "")
        converters = {topic: _converter(self.topics[topic].type, topic, camera) for topic in topics}
        if depth_topic is not None:
            converters[self._chosen("depth image", depth_topic, self.topics_of(*IMAGES))] = _depth
        batches = _up_to_each_image(self._converted(converters))
        ahead = self._resources.enter_context(closing(read_ahead(batches, FRAMES_AHEAD)))
        return ([Entry(*entry) for entry in batch] for batch in ahead)

    def imu(self, topic: str | None = None) -> ImuSamples:
        """All of an Imu topic, timed by its stamps, or by arrival if nobody set them."""
        messages = self._converted({self.imu_topic(topic): imu_row})
        table = np.fromiter(((*row, received_s) for _, received_s, row, _ in messages), (float, 8))
        if np.ptp(table[:, 0]) == 0:
            table[:, 0] = table[:, 7]
        return ImuSamples.from_rows(table[:, :7])

    def _converted(
        self, converters: dict[str, Callable[[Any], Any]]
    ) -> Iterator[tuple[str, float, Any, str]]:
        readable: set[str] = set()
        failures: Counter[str] = Counter()
        for file in self._files:
            for (topic, message_type, encoding), received_ns, data in file.records(converters):
                try:
                    message = _deserialiser(encoding)(data, message_type)
                    value = converters[topic](message)
                except (SerdeError, *DAMAGE) as error:
                    failures[topic] += 1
                    enough = min(GIVE_UP_AFTER, self.topics[topic].count)
                    if topic not in readable and failures[topic] >= enough:
                        raise InputError(f"{self.path}, {topic}: {error}") from error
                else:
                    readable.add(topic)
                    frame_id = "" if message_type == TF else message.header.frame_id
                    yield topic, received_ns / 1e9, value, frame_id
        for topic, count in failures.items():
            logger.warning("%s: skipped %d damaged messages on %s.", self.path, count, topic)

    def _chosen(self, kind: str, name: str | None, candidates: list[str]) -> str:
        if not candidates:
            listing = ", ".join(list(self.topics)[:20]) + ", ..." * (len(self.topics) > 20)
            raise InputError(f"{self.path} has no {kind} topic. It has {listing}.")
        matches = [t for t in candidates if name is None or t.lstrip("/") == name.lstrip("/")]
        if len(matches) == 1:
            return matches[0]
        lack = f"several {kind} topics" if name is None else f"no {kind} topic {name}"
        raise InputError(f"{self.path} has {lack}. Choose one of: {', '.join(candidates)}.")


def _up_to_each_image(entries: Iterator[tuple[str, float, Any, str]]) -> Iterator[list[Any]]:
    """Small messages cross between threads in batches: a handover costs more than they do."""
    batch = []
    for entry in entries:
        batch.append(entry)
        if isinstance(entry[2], Frame | Depth) or len(batch) == 100:
            yield batch
            batch = []
    yield batch


@cache
def _deserialiser(encoding: str) -> Callable[[bytes, str], Any]:
    """The sensor messages that are read here are the same in every distribution."""
    if encoding == "ros1":
        store = get_typestore(Stores.ROS1_NOETIC)
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
        return store.deserialize_ros1
    return get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr


def _depth(message: Any) -> Depth:
    return Depth(stamp_s(message), depth_from_message(message))


def _converter(message_type: str, topic: str, camera_topic: str) -> Callable[[Any], Any]:
    converters: dict[str, Callable[[Any], Any]] = {
        IMU: lambda message: ImuSamples.from_rows(np.array([imu_row(message)])),
        CAMERA_INFO: partial(Calibration.from_message, image_topic=camera_topic),
        TF: partial(transforms_in, static=topic.endswith("_static")),
        **dict.fromkeys(IMAGES, frame_from_message),
    }
    return converters[message_type]
