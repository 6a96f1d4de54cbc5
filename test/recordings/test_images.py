import array
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.images import depth_from_message, frame_from_message

HEADER = SimpleNamespace(stamp=SimpleNamespace(sec=7, nanosec=250_000_000))
B, G, R = 40, 120, 220
GRAY, Y, U, V = 141, 137, 78, 177  # the same colour by BT.601
HEIGHT, WIDTH = 16, 24


def tiled(*rows):
    cell = np.array(rows, np.uint8)
    return np.tile(cell, (HEIGHT // len(cell), WIDTH // cell.shape[1], 1)[: cell.ndim])


def planar(*chroma):
    return np.vstack([tiled([Y]), tiled(chroma)[: HEIGHT // 2]])


def image(encoding, pixels, padding=0, step=None):
    rows = [row.tobytes() + b"\xff" * padding for row in pixels]
    return SimpleNamespace(
        header=HEADER,
        height=HEIGHT,
        width=WIDTH,
        encoding=encoding,
        is_bigendian=pixels.dtype.byteorder == ">",
        step=len(rows[0]) if step is None else step,
        data=array.array("B", b"".join(rows)),
    )


def compressed(stated_format, suffix, pixels, prefix=b""):
    data = prefix + cv2.imencode(suffix, pixels)[1].tobytes()
    return SimpleNamespace(header=HEADER, format=stated_format, data=data)


ENCODED = {
    "bgr8": tiled([[B, G, R]]),
    "8UC3": tiled([[B, G, R]]),
    "rgb8": tiled([[R, G, B]]),
    "rgba8": tiled([[R, G, B, 9]]),
    "bgra8": tiled([[B, G, R, 9]]),
    "rgb16": (tiled([[R, G, B]]).astype(int) * 256).astype(">u2"),
    "yuv422": tiled([[U, Y], [V, Y]]),
    "yuv422_yuy2": tiled([[Y, U], [Y, V]]),
    "nv12": planar(U, V),
    "nv21": planar(V, U),
    "bayer_rggb8": tiled([R, G], [G, B]),
    "bayer_bggr8": tiled([B, G], [G, R]),
    "bayer_gbrg8": tiled([G, B], [R, G]),
    "bayer_grbg16": tiled([G, R], [B, G]).astype(np.uint16) * 16,
}


def assert_is_the_colour(frame):
    assert (frame.t, frame.size) == (7.25, (WIDTH, HEIGHT))
    assert np.abs(frame.gray.astype(int) - GRAY).max() <= 4
    for width, height in [(WIDTH, HEIGHT), (10, 6)]:
        colour = frame.colour(width, height)
        assert colour.shape == (height, width, 3)
        assert np.abs(colour - np.array([B, G, R])).max() <= 3


@pytest.mark.parametrize("rows", [{}, {"padding": 5}, {"step": 0}, {"step": WIDTH}, {"step": 999}])
@pytest.mark.parametrize("encoding", ENCODED)
def test_raw_encodings(encoding, rows):
    assert_is_the_colour(frame_from_message(image(encoding, ENCODED[encoding], **rows)))


@pytest.mark.parametrize(
    ("stated_format", "suffix", "encoding"),
    [
        ("jpeg", ".jpg", "bgr8"),
        ("rgb8; jpeg compressed bgr8", ".jpg", "bgr8"),
        ("png", ".png", "bgra8"),
        ("bayer_rggb8; png compressed ", ".png", "bayer_rggb8"),
    ],
)
def test_compressed_images(stated_format, suffix, encoding):
    assert_is_the_colour(frame_from_message(compressed(stated_format, suffix, ENCODED[encoding])))


@pytest.mark.parametrize(("dtype", "scale"), [("<u2", 256), (">u2", 256), ("<u2", 4)])
def test_sixteen_bits_fill_the_range(dtype, scale):
    pixels = (tiled([50, 200]).astype(int) * scale).astype(dtype)
    assert np.array_equal(frame_from_message(image("mono16", pixels)).gray, tiled([50, 200]))


def test_mono_is_not_copied():
    message = image("mono8", tiled([1, 2]), padding=8)
    frame = frame_from_message(message)
    assert np.shares_memory(frame.gray, np.frombuffer(message.data, np.uint8))
    assert frame.colour(WIDTH, HEIGHT)[3, 1].tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    "message",
    [
        image("16UC1", (tiled([0, 25]).astype(int) * 100).astype(">u2")),
        image("32FC1", np.where(tiled([0, 1]), 2.5, np.inf).astype("f4"), padding=4),
        compressed(
            "16UC1; compressedDepth png", ".png", tiled([0, 25]).astype("u2") * 100, bytes(12)
        ),
        compressed(
            "32FC1; compressedDepth",
            ".png",
            tiled([0, 30]).astype("u2"),
            struct.pack("<iff", 0, 100, -10),
        ),
    ],
)
def test_depth_is_in_metres(message):
    depth_m = depth_from_message(message)
    assert (depth_m.shape, depth_m.dtype) == ((HEIGHT, WIDTH), np.float32)
    assert np.isnan(depth_m[:, ::2]).all()
    assert depth_m[:, 1::2] == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (image("32FC1", tiled([1])), "not supported"),
        (image("rgb8", tiled([1])), "384 bytes"),
        (SimpleNamespace(header=HEADER, format="h264", data=b"\0\0\1"), "h264"),
        (SimpleNamespace(header=HEADER, format="jpeg", data=b""), "not a readable"),
    ],
)
def test_unusable_images_are_named(message, words):
    with pytest.raises(InputError, match=words):
        frame_from_message(message)
