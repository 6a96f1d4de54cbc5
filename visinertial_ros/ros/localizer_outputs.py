"""The localizer's publishers. What costs time to make is made only if somebody subscribes."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import (
    PoseStamped,
    PoseWithCovariance,
    PoseWithCovarianceStamped,
    TransformStamped,
    Vector3,
)
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from visinertial_ros.localizer import Localization
from visinertial_ros.matching.match import Match, State
from visinertial_ros.overlay import annotated
from visinertial_ros.positioning.place import Place, Pose
from visinertial_ros.ros.diagnostics import OK, WARN
from visinertial_ros.ros.markers import markers, pose_message
from visinertial_ros.ros.messages import diagonal_covariance, image_message
from visinertial_ros.ros.optional import tf2_msgs, vision_msgs
from visinertial_ros.vision.frame import Frame

QUEUE = 10
STATUS_PERIOD_S = 0.1  # and at once when the state or the carrier changes
HEADING_VARIANCE_RAD2 = 0.25
UNMEASURED = 1e6  # the variance of turn rates
NO_CAMERA = "no_camera"


class Outputs:
    """One phone's topics are under `person/`. Those of several are under `NAME/person/`."""

    def __init__(self, node: Node, phones: Sequence[str]) -> None:
        self._people = {
            name: _Person(node, name, "person" if len(phones) == 1 else f"{name}/person")
            for name in phones
        }
        self._markers = node.create_publisher(MarkerArray, "people/markers", 1)
        self._debug_image = node.create_publisher(Image, "people/debug_image", 1)
        self._tracks = vision_msgs and node.create_publisher(
            vision_msgs.Detection2DArray, "people/tracks", QUEUE
        )

    def publish(self, frame: Frame, result: Localization, camera: Header) -> None:
        """`camera` has the image's stamp and frame."""
        header = Header(stamp=camera.stamp, frame_id=result.viewpoint.frame_id)
        for person in self._people.values():
            person.publish(result, header)
        _if_wanted(self._tracks, lambda: _tracks(result, camera))
        _if_wanted(self._markers, lambda: markers(result, header))
        _if_wanted(self._debug_image, lambda: image_message(annotated(frame, result), camera))

    def publish_blindness(self) -> None:
        for person in self._people.values():
            person.publish_blindness()


class _Person:
    def __init__(self, node: Node, phone: str, prefix: str) -> None:
        self._phone, self._frame = phone, prefix.replace("/", "_")
        self._pose = node.create_publisher(PoseStamped, f"{prefix}/pose", QUEUE)
        self._odometry = node.create_publisher(Odometry, f"{prefix}/odom", QUEUE)
        self._predicted = node.create_publisher(
            PoseWithCovarianceStamped, f"{prefix}/predicted", QUEUE
        )
        self._status = node.create_publisher(DiagnosticStatus, f"{phone}/status", QUEUE)
        self._tf = tf2_msgs and node.create_publisher(tf2_msgs.TFMessage, "/tf", 100)
        self._told: tuple[State, int | None] | None = None
        self._told_at_s = -math.inf

    def publish(self, result: Localization, header: Header) -> None:
        match, viewpoint = result.matches[self._phone], result.viewpoint
        if match.track_id is not None:
            place = result.places[match.track_id]
            pose = viewpoint.pose(place)
            message = PoseStamped(header=header, pose=pose_message(pose))
            self._pose.publish(message)
            _if_wanted(self._odometry, lambda: _odometry(pose, place, header, self._frame))
            if self._tf:
                self._tf.publish(tf2_msgs.TFMessage(transforms=[_transform(message, self._frame)]))
        elif (predicted := result.predictions.get(self._phone)) is not None:
            uncertain = _uncertain(viewpoint.pose(predicted))
            self._predicted.publish(PoseWithCovarianceStamped(header=header, pose=uncertain))
        news = match.state, match.track_id
        if news != self._told or time.monotonic() - self._told_at_s > STATUS_PERIOD_S:
            self._told, self._told_at_s = news, time.monotonic()
            self._publish_status(match.state.value, match)

    def publish_blindness(self) -> None:
        self._told = None
        advice = "The robot's camera gives no picture."
        self._publish_status(NO_CAMERA, Match(State.SEARCHING, advice=advice))

    def _publish_status(self, state: str, match: Match) -> None:
        values = {
            "state": state,
            "track_id": "" if match.track_id is None else str(match.track_id),
            "probability": f"{match.probability:.4f}",
            "offset_s": "" if match.offset_s is None else f"{match.offset_s:.3f}",
        }
        status = DiagnosticStatus(
            level=OK if match.state is State.LOCKED else WARN,
            name=self._phone,
            message=match.advice,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        self._status.publish(status)


def _if_wanted(publisher: Publisher | None, make: Callable[[], Any]) -> None:
    if publisher is not None and publisher.get_subscription_count():
        publisher.publish(make())


def _uncertain(pose: Pose) -> PoseWithCovariance:
    covariance = np.eye(6) * HEADING_VARIANCE_RAD2
    covariance[:3, :3] = pose.covariance_m2
    return PoseWithCovariance(pose=pose_message(pose), covariance=covariance.ravel())


def _odometry(pose: Pose, place: Place, header: Header, frame: str) -> Odometry:
    """The twist is in the person's own frame, as the message defines it."""
    message = Odometry(header=header, child_frame_id=frame, pose=_uncertain(pose))
    x, y, z = (pose.velocity_mps @ pose.axes).tolist()
    message.twist.twist.linear = Vector3(x=x, y=y, z=z)
    message.twist.covariance = diagonal_covariance(
        *[place.velocity_sigma_mps**2] * 3, *[UNMEASURED] * 3
    )
    return message


def _transform(message: PoseStamped, frame: str) -> TransformStamped:
    stamped = TransformStamped(header=message.header, child_frame_id=frame)
    at = message.pose.position
    stamped.transform.translation = Vector3(x=at.x, y=at.y, z=at.z)
    stamped.transform.rotation = message.pose.orientation
    return stamped


def _tracks(result: Localization, camera: Header) -> Any:
    """Each track has a result for each phone: that they carry it, and where they are."""
    message = vision_msgs.Detection2DArray(header=camera)
    for track_id, place in result.places.items():
        x1, y1, x2, y2 = result.box(track_id).tolist()
        track = vision_msgs.Detection2D(header=camera, id=str(track_id))
        track.bbox.center.position.x, track.bbox.center.position.y = (x1 + x2) / 2, (y1 + y2) / 2
        track.bbox.size_x, track.bbox.size_y = x2 - x1, y2 - y1
        pose = _uncertain(result.viewpoint.pose_from_camera(place))
        for phone, match in result.matches.items():
            claim = vision_msgs.ObjectHypothesisWithPose(pose=pose)
            claim.hypothesis.class_id = phone
            claim.hypothesis.score = match.probabilities.get(track_id, 0.0)
            track.results.append(claim)
        message.detections.append(track)
    return message
