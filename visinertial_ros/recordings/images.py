"""ROS image messages to frames and depth maps. Any object with the message's fields will do."""

import struct
from functools import partial
from typing import Any

import cv2
import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.messages import stamp_s
from visinertial_ros.vision.frame import Frame, resized

# Encoding: type of a value, values per pixel, conversion to gray, conversion to BGR.
_Layout = tuple[str, int, int | None, int | None]
LAYOUTS: dict[str, _Layout] = {
    f"{name}{bits}": (f"u{bits // 8}", *layout)
    for bits in (8, 16)
    for name, layout in {
        "mono": (1, None, cv2.COLOR_GRAY2BGR),
        "bgr": (3, cv2.COLOR_BGR2GRAY, None),
        "rgb": (3, cv2.COLOR_RGB2GRAY, cv2.COLOR_RGB2BGR),
        "bgra": (4, cv2.COLOR_BGRA2GRAY, cv2.COLOR_BGRA2BGR),
        "rgba": (4, cv2.COLOR_RGBA2GRAY, cv2.COLOR_RGBA2BGR),
        "bayer_rggb": (1, cv2.COLOR_BayerRGGB2GRAY, cv2.COLOR_BayerRGGB2BGR),
        "bayer_bggr": (1, cv2.COLOR_BayerBGGR2GRAY, cv2.COLOR_BayerBGGR2BGR),
        "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2GRAY, cv2.COLOR_BayerGBRG2BGR),
        "bayer_grbg": (1, cv2.COLOR_BayerGRBG2GRAY, cv2.COLOR_BayerGRBG2BGR),
    }.items()
} | {
    "yuyv": ("u1", 2, cv2.COLOR_YUV2GRAY_YUY2, cv2.COLOR_YUV2BGR_YUY2),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2GRAY_UYVY, cv2.COLOR_YUV2BGR_UYVY),
    "nv12": ("u1", 1, None, cv2.COLOR_YUV2BGR_NV12),
    "nv21": ("u1", 1, None, cv2.COLOR_YUV2BGR_NV21),
}
ALIASES = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc1": "mono16",
}
# Encoding: type of a value, metres per unit (REP 118).
DEPTH_LAYOUTS = {"16uc1": ("u2", 0.001), "mono16": ("u2", 0.001), "32fc1": ("f4", 1.0)}
# What compressed_depth_image_transport puts before its PNG: a format and two quantisers.
DEPTH_PREFIX = struct.Struct("<iff")
SHRUNK_WHILE_DECODING = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


def frame_from_message(message: Any) -> Frame:
    """The frame of an `Image` or `CompressedImage`, at its header's stamp. Shares its memory."""
    if hasattr(message, "format"):
        return _compressed_frame(message)
    encoding = ALIASES.get(message.encoding.lower(), message.encoding.lower())
    if encoding not in LAYOUTS:
        raise InputError(
            f"the image encoding {message.encoding!r} is not supported: "
            "publish rgb8, bgr8, mono8, YUV 4:2:2, NV12, Bayer or JPEG"
        )
    value_type, channels, _, _ = LAYOUTS[encoding]
    chroma_rows = message.height // 2 if encoding.startswith("nv") else 0
    if (chroma_rows and message.height % 2) or (
        (chroma_rows or channels == 2) and message.width % 2
    ):
        raise InputError(f"a {encoding} image cannot be {message.width}x{message.height}")
    pixels = _pixels(message, value_type, channels, message.height + chroma_rows)
    return _raw_frame(stamp_s(message), _eight_bit(pixels), encoding, message.height)


def depth_from_message(message: Any) -> np.ndarray:
    """(H, W) float32 metres from an `Image` or a compressedDepth image; NaN where unknown."""
    if hasattr(message, "format"):
        depth_m = _compressed_depth_m(message)
    elif layout := DEPTH_LAYOUTS.get(message.encoding.lower()):
        depth_m = _pixels(message, layout[0], 1, message.height) * np.float32(layout[1])
    else:
        raise InputError(f"depth must be 16UC1 or 32FC1, and this is {message.encoding!r}")
    depth_m[(depth_m <= 0) | np.isinf(depth_m)] = np.nan
    return depth_m


def _pixels(message: Any, value_type: str, channels: int, rows: int) -> np.ndarray:
    """A view of the message's data: (rows, width), or (rows, width, channels)."""
    data = np.frombuffer(message.data, np.uint8)
    dtype = np.dtype((">" if message.is_bigendian else "<") + value_type)
    row_bytes = message.width * channels * dtype.itemsize
    if not 0 < row_bytes * rows <= len(data):
        raise InputError(
            f"a {message.width}x{message.height} {message.encoding} image "
            f"cannot be made of {len(data)} bytes"
        )
    # Some drivers give `step` in pixels, or leave it 0.
    fits = row_bytes <= message.step and message.step * (rows - 1) + row_bytes <= len(data)
    step = message.step if fits else len(data) // rows
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    pixels = np.ndarray((rows, message.width, channels), dtype, data, strides=strides)
    return pixels[..., 0] if channels == 1 else pixels


def _eight_bit(pixels: np.ndarray) -> np.ndarray:
    """Sensors of 10, 12 and 14 bits fill only the low end of a 16-bit value."""
    if pixels.dtype.itemsize == 1:
        return pixels
    pixels = pixels.astype(np.uint16)  # aligned, and in this machine's byte order
    used_bits = int(pixels.max()).bit_length()
    return cv2.convertScaleAbs(pixels, alpha=2.0 ** (8 - max(8, used_bits + used_bits % 2)))


def _raw_frame(t: float, pixels: np.ndarray, encoding: str, height: int) -> Frame:
    _, _, to_gray, to_bgr = LAYOUTS[encoding]
    mosaic = encoding.startswith(("bayer", "nv", "yuyv", "uyvy"))

    def colour(width: int, height: int) -> np.ndarray:
        if mosaic:  # neighbouring values belong to different colours, so must not be mixed
            return resized(_converted(pixels, to_bgr), width, height)
        return _converted(resized(pixels, width, height), to_bgr)

    return Frame(t, _converted(pixels, to_gray)[:height], colour)


def _converted(pixels: np.ndarray, conversion: int | None) -> np.ndarray:
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _compressed_frame(message: Any) -> Frame:
    """`format` is "jpeg", or as image_transport writes it: "rgb8; jpeg compressed bgr8"."""
    decode = partial(_decoded, np.frombuffer(message.data, np.uint8), message.format)
    gray = _eight_bit(decode(cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH))
    source = message.format.partition(";")[0].lower()
    if source in LAYOUTS and source.startswith(("bayer", "mono")):
        return _raw_frame(stamp_s(message), gray, source, len(gray))
    to_bgr = cv2.COLOR_RGB2BGR if message.format.endswith("compressed rgb8") else None

    def colour(width: int, height: int) -> np.ndarray:
        spare = min(gray.shape[1] / width, gray.shape[0] / height)
        modes = (mode for factor, mode in SHRUNK_WHILE_DECODING.items() if factor <= spare)
        return _converted(resized(decode(next(modes, cv2.IMREAD_COLOR)), width, height), to_bgr)

    return Frame(stamp_s(message), gray, colour)


def _compressed_depth_m(message: Any) -> np.ndarray:
    data = np.frombuffer(message.data, np.uint8)
    prefix = DEPTH_PREFIX.size if "compressedDepth" in message.format else 0
    values = _decoded(data[prefix:], message.format, cv2.IMREAD_ANYDEPTH)
    if values.dtype != np.uint16:
        raise InputError(f"depth must have 16 bits, and this {message.format!r} image does not")
    if not (prefix and message.format.startswith("32FC1")):
        return values * np.float32(0.001)
    _, scale, offset = DEPTH_PREFIX.unpack(data[:prefix].tobytes())
    return np.where(values > 0, scale / (values.astype(np.float32) - offset), np.float32(0))


def _decoded(data: np.ndarray, stated_format: str, mode: int) -> np.ndarray:
    problem = f"a compressed image ({stated_format!r}) is not a readable JPEG or PNG"
    try:
        image = cv2.imdecode(data, mode | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error as error:
        raise InputError(problem) from error
    if image is None:
        raise InputError(problem)
    return image
