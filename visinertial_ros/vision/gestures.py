"""The motion of a standing person's arms, for those who wave their phone.

Wrist keypoints come too seldom to follow a wave, and often lie beside the wrist. So the flow is
measured wherever the picture around the person changed most.
"""

import cv2
import numpy as np

from visinertial_ros.vision.camera_motion import inside
from visinertial_ros.vision.pyramid import Pyramid

STANDING_STATURES_PER_S = 0.25  # behind anyone faster, the background changes most
REACH_STATURES = np.array([-0.45, -0.2, 0.45, 0.65])  # around the top of the head
MAX_STATURE_PX = 220
CELL_PX = 4
POINTS = 12
MIN_POINTS = 3
MIN_CHANGE = 6  # grey levels, averaged over a cell: above sensor noise and compression


def limb_shift(
    before: Pyramid, after: Pyramid, people: np.ndarray, index: int, torso_shift_px: np.ndarray
) -> np.ndarray:
    """How far one person's fastest limb moved relative to their torso; zeros if none did."""
    crowns = np.column_stack([people["box"][:, ::2].mean(axis=1), people["box"][:, 1]])
    reaches = np.tile(crowns, 2) + np.outer(people["stature_px"], REACH_STATURES)
    level = before.level_for(people["stature_px"][index], MAX_STATURE_PX)
    reduction = 2**level
    step = np.round(torso_shift_px / reduction).astype(int)
    reach = reaches[index] / reduction
    low = np.maximum(reach[:2], np.abs(step)).astype(int)
    high = np.minimum(reach[2:], before[level].shape[::-1] - np.abs(step)).astype(int)
    cells = (high - low) // CELL_PX
    if cells.min() < 4:
        return np.zeros(2)
    width, height = cells * CELL_PX
    crops = [
        image[level][y : y + height, x : x + width]
        for image, (x, y) in ((before, low), (after, low + step))
    ]
    change = cv2.resize(cv2.absdiff(*crops), cells.tolist(), interpolation=cv2.INTER_AREA)
    rows, columns = np.nonzero(change > MIN_CHANGE)
    points = (np.column_stack([columns, rows]) + 0.5) * CELL_PX
    # A hand within a neighbour's reach could be the neighbour's.
    own = ~inside((points + low) * reduction, np.delete(reaches, index, axis=0)).any(axis=-1)
    points = points[own][np.argsort(change[rows, columns][own])[-POINTS:]].astype(np.float32)
    if len(points) < MIN_POINTS:
        return np.zeros(2)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        crops[0], crops[1], points, points.copy(), winSize=(9, 9), maxLevel=2
    )
    shifts = np.where(found > 0, (moved - points + step) * reduction - torso_shift_px, 0)
    # The upper quartile: faster than the elbow, but not a point that the flow lost.
    return shifts[np.argsort(np.linalg.norm(shifts, axis=1))[3 * (len(shifts) - 1) // 4]]
