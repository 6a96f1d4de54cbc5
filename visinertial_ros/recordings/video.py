"""Video files, as phones and webcams save them and as browsers play them."""

import threading
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.ahead import read_ahead
from visinertial_ros.vision.frame import Frame

MAX_PIXELS = 8192 * 4320  # 8K
FRAMES_AHEAD = 4  # covers one run of the detector
MAX_SHORTFALL_S = 0.25  # muxers disagree by a few frames on where a video ends
TICK_S = Fraction(1, 90_000)  # MPEG's clock: a whole number of ticks at every usual frame rate
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless told otherwise.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}

# Formats whose first plane is 8-bit brightness already.
LUMA_FIRST = {"gray", "nv12", "nv21"} | {
    f"yuv{variant}{chroma}p" for variant in ("", "j", "a") for chroma in (420, 422, 440, 444)
}
# By the number of anticlockwise quarter turns that make the picture upright.
TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Video:
    """The frames of a video file, upright and timed from the first. Iterate once.

    Attributes:
        size: width and height of every frame, in pixels.
        rate_hz: the mean frame rate.
        duration_s: as the file states it; 0 if it does not.
        frame_count: an estimate, for a progress bar; 0 if unknown.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container = _open(path)
        self._stream = self._container.streams.video[0]
        self._pictures = self._decode()
        self._ahead = read_ahead(self._frames(), FRAMES_AHEAD)
        try:
            self._first = next(self._pictures)
        except BaseException:
            self.close()
            raise
        self._upright = _Upright(self._first)
        self.size = self._upright.size
        self.rate_hz = float(self._stream.average_rate or self._stream.guessed_rate or 30)
        self.duration_s = self._stream_duration_s or (self._container.duration or 0) / av.time_base
        self.frame_count = self._stream.frames or round(self.duration_s * self.rate_hz)

    def __enter__(self) -> "Video":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._ahead.close()
        self._pictures.close()
        self._container.close()

    def __iter__(self) -> Iterator[Frame]:
        return self._ahead

    @property
    def _stream_duration_s(self) -> float:
        return float((self._stream.duration or 0) * (self._stream.time_base or 0))

    def _frames(self) -> Iterator[Frame]:
        t = -1 / self.rate_hz
        # AVI has no presentation times, only those of decoding; a raw stream has neither.
        tick = attrgetter("dts" if self._container.format.name == "avi" else "pts")
        origin = tick(self._first) or 0
        for picture in chain([self._first], self._pictures):
            stated = float(((tick(picture) or 0) - origin) * (self._stream.time_base or 0))
            t = stated if stated > t else t + 1 / self.rate_hz
            yield self._upright.frame(t, picture)

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        count = end_tick = 0
        try:
            for packet in self._container.demux(self._stream):
                if packet.is_corrupt:
                    raise self._damaged(count)
                end_tick = max(end_tick, (packet.pts or 0) + (packet.duration or 0))
                for picture in packet.decode():
                    count += 1
                    yield picture
        except av.FFmpegError as error:
            raise self._damaged(count) from error
        if not count:
            raise InputError(f"{self.path} holds no video frames.")
        # Trimming on a phone also hides frames, but it shortens the duration to match.
        end_s = end_tick * (self._stream.time_base or 0)
        if count < self._stream.frames and end_s < self._stream_duration_s - MAX_SHORTFALL_S:
            raise self._damaged(count)

    def _damaged(self, count: int) -> InputError:
        return InputError(f"{self.path} is cut short or damaged after {count} frames.")


def _open(path: Path) -> av.container.InputContainer:
    try:
        # A playlist can name addresses on the network; only local files are read.
        container = av.open(f"file:{path}", "r", None, {"protocol_whitelist": "file"}, **ANY_TAGS)
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as a video: {error.strerror}.") from error
    streams = container.streams.video
    if not streams or container.format.name == "tty":  # FFmpeg would film a text file
        problem = "holds no video"
    elif (codec := streams[0].codec_context) is None:
        problem = "uses a video codec that FFmpeg cannot decode"
    elif codec.width * codec.height > MAX_PIXELS:
        problem = f"is {codec.width}x{codec.height}, over the limit of 8K"
    else:
        return container
    container.close()
    raise InputError(f"{path} {problem}.")


class _Upright:
    """Makes frames of decoded pictures, all with the size and rotation of the first."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._turns = round(first.rotation / 90) % 4
        self._stored_size = first.width, first.height
        self.size = self._swapped_if_sideways(*self._stored_size)
        # Setting a scaler up costs more than using it, so each is kept.
        self._to_gray, self._to_colour = VideoReformatter(), VideoReformatter()
        self._colour_lock = threading.Lock()

    def frame(self, t: float, picture: av.VideoFrame) -> Frame:
        def colour(width: int, height: int) -> np.ndarray:
            stored_size = self._swapped_if_sideways(width, height)
            with self._colour_lock:
                scaled = self._to_colour.reformat(picture, *stored_size, "bgr24")
            return np.ascontiguousarray(self._turned(scaled.to_ndarray()))

        return Frame(t, self._turned(self._luma(picture)), colour)

    def _luma(self, picture: av.VideoFrame) -> np.ndarray:
        usable = picture.format.name in LUMA_FIRST and picture.planes[0].line_size > 0
        if not usable or (picture.width, picture.height) != self._stored_size:
            picture = self._to_gray.reformat(picture, *self._stored_size, "gray")
        plane = picture.planes[0]
        luma = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        luma.flags.writeable = False  # the decoder predicts later frames from this memory
        return luma[: picture.height, : picture.width]

    def _turned(self, image: np.ndarray) -> np.ndarray:
        return cv2.rotate(image, TURNS[self._turns]) if self._turns else image

    def _swapped_if_sideways(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self._turns % 2 else (width, height)


class VideoWriter:
    """An H.264 MP4 that keeps the given times and starts playing before it has loaded.

    Args:
        size: width and height of the images. An odd one gains a pixel, as 4:2:0 colour needs.
        quality: x264's constant rate factor. Lower is better; 6 less doubles the file.
    """

    def __init__(self, path: Path, size: tuple[int, int], *, quality: int = 23) -> None:
        self._size = size
        self._container = av.open(f"file:{path}", "w", "mp4", {"movflags": "+faststart"})
        # The times set the real rate; x264 takes this one only as a hint.
        self._stream = self._container.add_stream(
            "libx264", rate=30, options={"crf": str(quality), "preset": "ultrafast", "g": "60"}
        )
        codec = self._stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in size)
        codec.pix_fmt = "yuv420p"
        self._stream.time_base = codec.time_base = TICK_S
        # OpenCV converts by BT.601, and browsers assume BT.709 unless told.
        codec.colorspace = 6
        self._last_tick = -1

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, t: float, bgr: np.ndarray) -> None:
        """Show the image from `t` seconds into the video, or straight after the last if later."""
        height, width = bgr.shape[:2]
        if (width, height) != self._size:
            raise ValueError(f"the image is {width}x{height}, and the video {self._size}")
        if width % 2 or height % 2:
            bgr = cv2.copyMakeBorder(bgr, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420).view(np.uint8)
        picture = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        picture.pts = self._last_tick = max(round(t / TICK_S), self._last_tick + 1)
        picture.time_base = TICK_S
        self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())
