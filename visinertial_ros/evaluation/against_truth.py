"""Checks a run on a simulated recording against the truth that came with it."""

import json
from pathlib import Path

import numpy as np

from visinertial_ros.vision.detections import box_iou

SAME_PERSON_IOU = 0.3


def share_on_carrier(results: Path, truth: Path) -> float:
    """The share of locked frames whose box is on the true carrier; 0 if none locked."""
    frames = [json.loads(line)["people"] for line in truth.read_text("utf-8").splitlines()]
    right = []
    for record in map(json.loads, results.read_text("utf-8").splitlines()):
        if record["box"]:
            carrier = next(p for p in frames[record["frame"]] if p["phone"] == record["phone"])
            overlap = box_iou(np.array([record["box"]]), np.array([carrier["box"]]))
            right.append(overlap.item() > SAME_PERSON_IOU)
    return float(np.mean(right)) if right else 0.0
