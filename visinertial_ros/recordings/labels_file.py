"""`labels.yaml`: which track carried which phone, and when."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from ruamel.yaml import YAML, YAMLError

from visinertial_ros.errors import InputError

MAX_BYTES = 2**16  # a thousand spans


class Span(msgspec.Struct, forbid_unknown_fields=True):
    """The carrier is this track of the boxes, in seconds from the first frame."""

    track: Annotated[int, msgspec.Meta(ge=0)]
    from_s: float = 0.0
    until_s: float = math.inf

    def __post_init__(self) -> None:
        if not self.from_s < self.until_s:
            raise ValueError("from_s must be less than until_s")


class PhoneLabel(msgspec.Struct, forbid_unknown_fields=True):
    """A log or a topic. Outside the spans, its carrier is not in view."""

    carried_by: list[Span]
    imu: str | None = None
    topic: str | None = None

    def __post_init__(self) -> None:
        if (self.imu is None) == (self.topic is None):
            raise ValueError("a phone needs either `imu` or `topic`")
        spans = sorted(self.carried_by, key=lambda span: span.from_s)
        for one, other in pairwise(spans):
            if other.from_s < one.until_s:
                raise ValueError(
                    f"tracks {one.track} and {other.track} carry it at the same time: "
                    "give from_s and until_s"
                )


class Labels(msgspec.Struct, forbid_unknown_fields=True):
    """Paths are relative to the label file. The optional ones are as for `locate`."""

    format: Literal[1]
    recording: str
    boxes: str
    phones: Annotated[list[PhoneLabel], msgspec.Meta(min_length=1)]
    offset_s: float | None = None
    image_topic: str | None = None


def read_labels(path: Path) -> Labels:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 10} KiB.")
    try:
        return msgspec.convert(YAML(typ="safe", pure=True).load(path), Labels, strict=False)
    except (YAMLError, msgspec.ValidationError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).partition("To suppress")[0].split())
        raise InputError(f"{path} is not a label file of format 1: {cause}") from error
