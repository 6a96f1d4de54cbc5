import struct
import threading

import av
import numpy as np
import pytest

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.video import Video, VideoWriter

RED = (20, 30, 220)


def picture(size=(100, 60)):
    """Dark, with a red top left corner."""
    image = np.full((size[1], size[0], 3), 10, np.uint8)
    image[:20, :20] = RED
    return image


def write(path, times, size=(100, 60)):
    with VideoWriter(path, size) as writer:
        for t in times:
            writer.write(t, picture(size))
    return path


def test_uneven_times_and_colours_survive(tmp_path):
    times = [0, 0.03, 0.1, 0.11, 0.9, 0.95]
    with Video(write(tmp_path / "a: b.mp4", times)) as video:
        frames = list(video)
    assert (video.size, video.frame_count) == ((100, 60), 6)
    assert video.duration_s == pytest.approx(1, abs=0.1)
    assert [frame.t for frame in frames] == pytest.approx(times, abs=1e-4)
    assert frames[3].colour(50, 30)[4, 4] == pytest.approx(RED, abs=6)


def test_tags_that_are_not_utf_8_do_no_harm(tmp_path):
    path = write(tmp_path / "a.mp4", [0, 0.1])
    assert b"VideoHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    with Video(path) as video:
        assert len(list(video)) == 2


def test_the_file_is_one_that_browsers_stream(tmp_path):
    path = write(tmp_path / "odd.mp4", [0, 0, 0.1], size=(101, 61))
    with av.open(path) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        assert (codec.name, codec.format.name, stream.frames) == ("h264", "yuv420p", 3)
        assert (codec.width, codec.height) == (102, 62)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


@pytest.mark.parametrize(("clockwise_turns", "cos", "sin"), [(1, 0, 1), (2, -1, 0), (3, 0, -1)])
def test_rotation_metadata_is_applied(tmp_path, clockwise_turns, cos, sin):
    path = write(tmp_path / "phone.mp4", [0, 0.1])
    content = bytearray(path.read_bytes())
    matrix = [cos << 16, sin << 16, 0, -sin << 16, cos << 16]
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, *matrix)
    path.write_bytes(content)
    upright = np.rot90(picture(), -clockwise_turns)
    with Video(path) as video:
        frame = next(iter(video))
    assert frame.size == video.size == upright.shape[1::-1]
    assert np.array_equal(frame.gray > 55, upright[..., 2] > 100)
    assert np.abs(frame.colour(*frame.size) - upright.astype(int)).mean() < 4


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("hdr.mov", "libx264", "yuv420p10le"),
        ("webcam.avi", "mjpeg", "yuvj422p"),
        ("reordered.avi", "libx264", "yuv420p"),
        ("raw.h264", "libx264", "yuv420p"),
        ("screen.mkv", "ffv1", "bgr0"),
        ("late.ts", "libx264", "yuv420p"),
    ],
)
def test_other_formats(tmp_path, name, codec, pixels):
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, rate=25, width=100, height=60, pix_fmt=pixels)
        for _ in range(20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(), "bgr24")))
        container.mux(stream.encode())
    with Video(tmp_path / name) as video:
        frames = list(video)
    assert [frame.t for frame in frames] == pytest.approx(np.arange(20) / 25)
    assert np.mean((frames[-1].gray > 55) == (picture()[..., 2] > 100)) > 0.99
    assert frames[-1].colour(50, 30)[4, 4] == pytest.approx(RED, abs=8)


@pytest.mark.parametrize(
    ("name", "content"),
    [("empty.mp4", b""), ("text.mp4", b"t,ax\n" * 99), ("notes.txt", b"words\n" * 999)],
)
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        Video(tmp_path / name)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        Video(tmp_path / "gone.mp4")


@pytest.mark.parametrize("lost_bytes", [*range(100, 116), 1500])
def test_a_cut_file_is_refused(tmp_path, lost_bytes):
    path = write(tmp_path / "cut.mp4", np.arange(200) / 30)
    path.write_bytes(path.read_bytes()[:-lost_bytes])
    with pytest.raises(InputError, match="damaged"), Video(path) as video:
        list(video)


def test_leaving_early_stops_the_thread(tmp_path):
    path = write(tmp_path / "a.mp4", np.arange(50) / 30)
    before = set(threading.enumerate())
    with Video(path) as video:
        next(iter(video))
        assert set(threading.enumerate()) - before
    assert not set(threading.enumerate()) - before
