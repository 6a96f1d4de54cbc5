"""YOLO pose as a `Detector`: OpenVINO on a CPU, PyTorch on CUDA."""

import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.vision.detections import KEYPOINT_COUNT, Detections
from visinertial_ros.vision.frame import Frame, fitted
from visinertial_ros.vision.yolo_files import exported, import_openvino, load_network

STRIDE_PX = 32
PADDING_GREY = 114  # what the network saw around images in training
MIN_SCORE = 0.2  # low, because a weak detection can only continue a track, not start one
MAX_OVERLAP = 0.6

# (H, W, 3) BGR bytes to (56, anchors): centre, size, score, then x, y, confidence per keypoint.
Network = Callable[[np.ndarray], np.ndarray]


class YoloDetector:
    """Finds people and their keypoints.

    Args:
        weights: An ultralytics pose checkpoint.
        size_px: The longer side of the network's input. Raising it finds people further away.
        device: "cpu", "cuda", or "auto" for CUDA when there is one.
    """

    def __init__(self, weights: Path, *, size_px: int = 640, device: str = "auto") -> None:
        self._size_px = size_px
        self._network = _TorchNetwork(weights) if _use_cuda(device) else _OpenVinoNetwork(weights)

    def __call__(self, frame: Frame) -> Detections:
        width, height = fitted(frame.size, self._size_px)
        right, below = (math.ceil(side / STRIDE_PX) * STRIDE_PX - side for side in (width, height))
        image = cv2.copyMakeBorder(
            frame.colour(width, height),
            *(0, below, 0, right),
            cv2.BORDER_CONSTANT,
            value=(PADDING_GREY,) * 3,
        )
        return _decode(self._network(image), np.divide(frame.size, (width, height)))


def _decode(output: np.ndarray, to_frame: np.ndarray) -> Detections:
    rows = output[:, output[4] > MIN_SCORE].T.astype(float)
    rows[:, :2] -= rows[:, 2:4] / 2
    kept = cv2.dnn.NMSBoxes(rows[:, :4].tolist(), rows[:, 4].tolist(), MIN_SCORE, MAX_OVERLAP)
    rows = rows[np.asarray(kept, int)]
    keypoints = rows[:, 5:].reshape(-1, KEYPOINT_COUNT, 3) * [*to_frame, 1]
    boxes = np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]]) * np.tile(to_frame, 2)
    return Detections(boxes, rows[:, 4], keypoints)


def _use_cuda(device: str) -> bool:
    if device == "cpu":
        return False
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but PyTorch finds no CUDA device: use auto or cpu.")
    return torch.cuda.is_available()


class _OpenVinoNetwork:
    """Compiled anew when the image's shape changes: fixed shapes run faster."""

    def __init__(self, weights: Path) -> None:
        self._path = exported(weights)
        self._shape: tuple[int, ...] = ()

    def __call__(self, image: np.ndarray) -> np.ndarray:
        if image.shape != self._shape:
            self._compile(image.shape)
        return self._request.infer(image[None], share_inputs=True, share_outputs=True)[0][0]

    def _compile(self, shape: tuple[int, ...]) -> None:
        openvino = import_openvino()
        core = openvino.Core()
        model = core.read_model(self._path)
        model.reshape([1, 3, *shape[:2]])
        steps = openvino.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(openvino.Type.u8)
        steps.input().tensor().set_layout(openvino.Layout("NHWC"))
        steps.input().model().set_layout(openvino.Layout("NCHW"))
        steps.input().preprocess().convert_element_type(openvino.Type.f32)
        steps.input().preprocess().reverse_channels().scale(255.0)
        # Pinned threads would wait for whichever core the decoder happens to be on.
        options = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
        self._request = core.compile_model(steps.build(), "CPU", options).create_infer_request()
        self._shape = shape


class _TorchNetwork:
    def __init__(self, weights: Path, device: str = "cuda") -> None:
        self._device = device
        self._model = load_network(weights).to(device)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        import torch

        with torch.inference_mode():
            rgb = torch.from_numpy(image).to(self._device).permute(2, 0, 1).flip(0)
            return self._model(rgb[None] / 255)[0].cpu().numpy()
