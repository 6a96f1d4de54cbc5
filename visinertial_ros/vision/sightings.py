"""What vision knows about each tracked person in one frame."""

from dataclasses import dataclass

import numpy as np

from visinertial_ros.vision.detections import HIPS, KEYPOINT_COUNT, SEEN, SHOULDERS

# One record per person. Flows have the camera's own motion taken out, and are means since the
# frame before. The tracker measures these from pixels; training simulates the same records.
SIGHTING = np.dtype(
    [
        ("track_id", int),
        ("unseen_s", "f4"),  # since the detector first missed them; 0 while it finds them
        ("box", "f4", 4),
        ("keypoints", "f4", (KEYPOINT_COUNT, 3)),
        ("stature_px", "f4"),  # head to foot, also when the legs are out of the image
        ("flow_quality", "f4"),  # share of the torso that was in sight and moved as one
        ("torso_flow_pxps", "f4", 2),
        ("zoom_per_s", "f4"),  # relative growth of the torso: positive when approaching
        ("limb_flow_pxps", "f4", 2),  # of somebody standing: their fastest limb, from the torso
        ("camera_flow_pxps", "f4"),  # how fast the background moves here
    ]
)

MAX_FRAME_GAP_S = 0.75  # after a longer gap a box may be on somebody else, so tracks end
IN_VIEW_S = 0.5  # a box that the detector has not confirmed for longer may be on nobody

# Shares of stature, from Drillis and Contini's body proportions.
SHOULDER_TO_HIP = 0.29
CROWN_TO_SHOULDER = 0.18


@dataclass(frozen=True)
class Sightings:
    """Everybody tracked in one frame.

    Attributes:
        t: The frame's time.
        size: Its width and height.
        people: (N,) `SIGHTING` records, with people who are hidden for now.
        swap_risk: (N, N) from 0 to 1: how easily the tracker could now confuse each pair.
    """

    t: float
    size: tuple[int, int]
    people: np.ndarray
    swap_risk: np.ndarray

    @property
    def in_view(self) -> np.ndarray:
        """The records of `people` who can be seen now."""
        return self.people[self.people["unseen_s"] <= IN_VIEW_S]


def stature_px(boxes: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    """(N,) head-to-foot heights. The box gives it, unless the torso shows the box is cut short."""
    shoulders, hips = keypoints[:, SHOULDERS].mean(axis=1), keypoints[:, HIPS].mean(axis=1)
    by_torso = np.linalg.norm(hips[:, :2] - shoulders[:, :2], axis=1) / SHOULDER_TO_HIP
    by_head = (shoulders[:, 1] - boxes[:, 1]) / CROWN_TO_SHOULDER
    by_parts = np.where(hips[:, 2] > SEEN, by_torso, by_head) * (shoulders[:, 2] > SEEN)
    by_box = boxes[:, 3] - boxes[:, 1]
    return np.where(by_parts > 1.25 * by_box, by_parts, by_box)
