"""The localizer's answer as RViz markers, and the poses that they are made of."""

from collections.abc import Iterator

from geometry_msgs.msg import Point, Quaternion, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from visinertial_ros.localizer import Localization
from visinertial_ros.overlay import PHONE_COLOURS, WHITE
from visinertial_ros.positioning.place import Pose

BODY_M = (0.4, 0.4, 1.7)
LABEL_ABOVE_M, LABEL_M = 1.05, (0.0, 0.0, 0.2)
STRANGER = (150, 150, 150)


def pose_message(pose: Pose) -> PoseMessage:
    x, y, z, w = Rotation.from_matrix(pose.axes).as_quat().tolist()
    orientation = Quaternion(x=x, y=y, z=z, w=w)
    x, y, z = pose.position_m.tolist()
    return PoseMessage(position=Point(x=x, y=y, z=z), orientation=orientation)


def markers(result: Localization, header: Header) -> MarkerArray:
    """A column and a label for everybody, and a disc of two sigmas for each prediction."""
    drawn = [Marker(action=Marker.DELETEALL), *_people(result)]
    for index, phone in enumerate(result.matches):
        if place := result.predictions.get(phone):
            size_m = 4 * place.across_sigma_m, 4 * place.across_sigma_m, 0.05
            colour = PHONE_COLOURS[index % len(PHONE_COLOURS)]
            drawn.append(_marker("predicted", index, result.viewpoint.pose(place), size_m, colour))
    for marker in drawn:
        marker.header = header
        marker.lifetime.sec = 1
    return MarkerArray(markers=drawn)


def _people(result: Localization) -> Iterator[Marker]:
    matches = result.matches.values()
    carriers = {match.track_id: index for index, match in enumerate(matches)}
    for track_id, place in result.places.items():
        pose, index = result.viewpoint.pose(place), carriers.get(track_id)
        colour = STRANGER if index is None else PHONE_COLOURS[index % len(PHONE_COLOURS)]
        yield _marker("people", track_id, pose, BODY_M, colour)
        above = pose._replace(position_m=pose.position_m + pose.axes[:, 2] * LABEL_ABOVE_M)
        label = _marker("labels", track_id, above, LABEL_M, WHITE)
        chance = max(match.probabilities.get(track_id, 0) for match in matches)
        label.type, label.text = Marker.TEXT_VIEW_FACING, f"#{track_id} {min(chance, 0.999):.1%}"
        yield label


def _marker(
    group: str, number: int, pose: Pose, size_m: tuple[float, float, float], bgr: tuple[int, ...]
) -> Marker:
    return Marker(
        ns=group,
        id=number,
        type=Marker.CYLINDER,
        pose=pose_message(pose),
        scale=Vector3(x=size_m[0], y=size_m[1], z=size_m[2]),
        color=ColorRGBA(r=bgr[2] / 255, g=bgr[1] / 255, b=bgr[0] / 255, a=0.7),
    )
