"""Where a tracked person is, in metres."""

import numpy as np

from visinertial_ros.vision.camera import Camera

STATURE_M = 1.72


def pelvis_position_m(person: np.void, camera: Camera) -> np.ndarray:
    """In the optical frame, from how tall a `SIGHTING` looks."""
    x1, y1, x2, _ = person["box"]
    pelvis_px = np.array([(x1 + x2) / 2, y1 + 0.47 * person["stature_px"]])
    return camera.rays(pelvis_px) * camera.focal_px[1] * STATURE_M / person["stature_px"]
