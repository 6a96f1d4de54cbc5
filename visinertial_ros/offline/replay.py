"""What goes into a replay and what comes out of it, be it of a video or of a bag."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Protocol

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localization, Localizer
from visinertial_ros.recordings.detections_file import read_detections
from visinertial_ros.vision.detections import Detections
from visinertial_ros.vision.frame import Frame

FRAMES_EXPECTED = 8  # tracking these takes about as long as one run of the detector

Heard = list[tuple[str, ImuSamples]]


@dataclass(frozen=True)
class Inputs:
    """One recording of a camera, and the phones that go with it.

    Attributes:
        recording: A video or a bag.
        imus: A log for each phone.
        offset_s: The logs' time at the first frame. Without it, that is found from the motion.
        detections: A file of detections to use instead of the detector's.
        imu_topics: A topic for each phone. With neither these nor logs, the bag's only one.
        image_topic: Needed if the bag has several cameras.
        depth_topic: Depth images that are aligned with the camera's.
    """

    recording: Path
    imus: tuple[Path, ...] = ()
    offset_s: float | None = None
    detections: Path | None = None
    imu_topics: tuple[str, ...] = ()
    image_topic: str | None = None
    depth_topic: str | None = None

    @property
    def files(self) -> list[Path]:
        return [self.recording, *self.imus, *filter(None, [self.detections])]

    def detections_by_frame(self) -> Iterator[Detections | None]:
        return read_detections(self.detections) if self.detections else repeat(None)


@dataclass(frozen=True)
class Step:
    """One frame and its answer.

    Attributes:
        index: The frame's number in the recording, from 0.
        t: Seconds from the first frame. `localization.t` is on the camera's own clock.
        heard: What the localizer was given since the step before, with each phone's name.
        rough_offsets_s: Each phone's clock minus the camera's, as assumed without a lock.
    """

    index: int
    t: float
    frame: Frame
    localization: Localization
    heard: Heard
    rough_offsets_s: dict[str, float]


class Replay(Protocol):
    """Checks its inputs when made. Play it once.

    Attributes:
        frame_count: An estimate, for a progress bar.
        phones: Their names, logs first.
    """

    frame_count: int
    phones: list[str]

    def play(self, localizer: Localizer) -> Iterator[Step]: ...

    def close(self) -> None: ...
