"""A video and its phones' IMU logs, played through the localizer."""

from collections.abc import Iterator

from visinertial_ros.errors import InputError
from visinertial_ros.localizer import Localizer
from visinertial_ros.offline.phone_logs import PhoneLogs
from visinertial_ros.offline.replay import FRAMES_EXPECTED, Inputs, Step
from visinertial_ros.recordings.ahead import with_coming
from visinertial_ros.recordings.video import Video

STARTED_BY_HAND_S = 30.0  # how far apart a camera and a log may have been started


class VideoReplay:
    """A `Replay`."""

    def __init__(self, inputs: Inputs) -> None:
        path = inputs.recording
        if inputs.imu_topics or inputs.image_topic or inputs.depth_topic:
            raise InputError(f"{path} is not a bag, so it has no topics.")
        if not inputs.imus:
            raise InputError(f"{path} needs a phone's recording to go with it: add --imu FILE.")
        self._logs = PhoneLogs(inputs.imus, inputs.offset_s, STARTED_BY_HAND_S)
        self._detections = inputs.detections_by_frame()
        self._video = Video(path)
        self.frame_count, self.phones = self._video.frame_count, list(self._logs.offsets_s)

    def close(self) -> None:
        self._video.close()

    def play(self, localizer: Localizer) -> Iterator[Step]:
        self._logs.align(self._video.duration_s)
        self._logs.start(localizer)
        for index, (frame, coming) in enumerate(with_coming(self._video, FRAMES_EXPECTED)):
            localizer.expect(coming)
            heard = self._logs.feed(localizer, frame.t)
            if localization := localizer.add_frame(frame, next(self._detections)):
                yield Step(index, frame.t, frame, localization, heard, self._logs.offsets_s)
