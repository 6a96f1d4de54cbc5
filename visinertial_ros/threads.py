"""Keeps the numerical libraries from competing with the detector and the decoder for cores."""

import cv2
import torch
from threadpoolctl import threadpool_limits


def use_one_thread_per_library() -> None:
    """For the whole process.

    Our arrays are far too small to share out, yet each library's idle workers spin for a while
    after every call. On two cores that nearly doubles the cost of a frame.
    """
    threadpool_limits(1)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
