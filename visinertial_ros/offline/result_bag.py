"""The results as a bag, on the topics of the live node."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scipy.spatial.transform import Rotation

from visinertial_ros.matching.match import Match, State
from visinertial_ros.offline.replay import Step
from visinertial_ros.overlay import annotated
from visinertial_ros.recordings.bag_writer import BagWriter, header, message

JPEG_QUALITY = 80
OK, WARN = 0, 1


@contextmanager
def bag_writer(path: Path, first: Step, *, images: bool) -> Iterator[Callable[[Step], None]]:
    """Messages carry their frame's stamp, and are recorded at the pace of `Step.t`."""
    names = _topic_names(list(first.localization.matches))

    def write(step: Step) -> None:
        result, t = step.localization, max(first.localization.t, 0) + step.t
        stamped = header(max(result.t, 0), result.viewpoint.frame_id)
        for name, (phone, match) in zip(names, result.matches.items(), strict=True):
            bag.write(f"{name}/status", _status(phone, match), t)
            if match.track_id is not None:
                pose = result.viewpoint.pose(result.places[match.track_id])
                turn = Rotation.from_matrix(pose.axes).as_quat()
                fields = {
                    "position": dict(zip("xyz", pose.position_m, strict=True)),
                    "orientation": dict(zip("xyzw", turn, strict=True)),
                }
                topic = "person/pose" if len(names) == 1 else f"{name}/person/pose"
                pose_type = "geometry_msgs/msg/PoseStamped"
                bag.write(topic, message(pose_type, header=stamped, pose=fields), t)
        if images:
            image, frame_id = annotated(step.frame, result), result.viewpoint.camera_frame_id
            topic = "people/debug_image/compressed"
            bag.write_image(topic, t, image, frame_id=frame_id, quality=JPEG_QUALITY)

    with BagWriter(path) as bag:
        yield write


def _status(phone: str, match: Match) -> object:
    values = {
        "state": match.state.value,
        "track_id": "" if match.track_id is None else str(match.track_id),
        "probability": f"{match.probability:.4f}",
    }
    return message(
        "diagnostic_msgs/msg/DiagnosticStatus",
        level=OK if match.state is State.LOCKED else WARN,
        name=phone,
        message=match.advice,
        values=[{"key": key, "value": value} for key, value in values.items()],
    )


def _topic_names(phones: Sequence[str]) -> list[str]:
    """The phones' own names if ROS allows them all; a file's name often has spaces or a date."""
    if all(re.fullmatch(r"[A-Za-z]\w*(/[A-Za-z]\w*)*", phone, re.ASCII) for phone in phones):
        return list(phones)
    return [f"phone{number}" for number in range(1, len(phones) + 1)]
