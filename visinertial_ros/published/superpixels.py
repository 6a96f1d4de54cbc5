"""Temporal superpixels on each person, and the mean optical flow of each.

A light stand-in for those of Chang, Wei and Fisher: SLIC segments, seeded along the skeleton
and carried from frame to frame by dense flow. One that dies is seeded again in its first place.
"""

import cv2
import numpy as np

from visinertial_ros.vision.detections import (
    ANKLES,
    EARS,
    ELBOWS,
    HIPS,
    KEYPOINT_COUNT,
    KNEES,
    SEEN,
    SHOULDERS,
    WRISTS,
)
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.pyramid import Pyramid
from visinertial_ros.vision.sightings import Sightings

CROP_SIZE = (96, 176)  # every person is scaled to this, so each costs the same
CROP_STATURE_PX = 160
STRIDE = 2  # segments are made of every second pixel of a crop
LIMB_WIDTH_STATURES = 0.06
GREY_LEVELS_PER_PX = 4.0  # SLIC's compactness: this much contrast counts as a pixel of distance
MIN_PIXELS = 8
STRAY_STATURES = 0.08  # a superpixel further from its seed has slid off its part of the body

_BONES = np.hstack([[SHOULDERS, ELBOWS], [ELBOWS, WRISTS], [HIPS, KNEES], [KNEES, ANKLES]]).T
_TORSO = [*SHOULDERS, *HIPS[::-1]]
# Keypoints that were not seen are put here: from the middle of the box's top, in statures.
_UPRIGHT = np.column_stack(
    [
        [0, *np.tile([0.04, -0.04], 8)],
        [0.08, *np.repeat([0.06, 0.07, 0.18, 0.34, 0.48, 0.47, 0.71, 0.94], 2)],
    ]
)


def _seeds() -> np.ndarray:
    keypoint = np.eye(KEYPOINT_COUNT)
    sides = [(1 - down) * keypoint[SHOULDERS] + down * keypoint[HIPS] for down in (0.15, 0.5, 0.85)]
    torso = [0.75 * side + 0.25 * side[::-1] for side in sides]
    return np.vstack([keypoint[EARS].mean(axis=0), *torso, keypoint[_BONES].mean(axis=1)])


SEEDS = _seeds()  # (SUPERPIXELS, 17) weights of keypoints: head, six on the torso, two a limb
SUPERPIXELS = len(SEEDS)


class Superpixels:
    """Follows the superpixels of everybody who is tracked."""

    def __init__(self) -> None:
        self._dense = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._dense.setFinestScale(0)  # a walker bobs by a fraction of a pixel per frame
        self._before: tuple[Pyramid, Sightings] | None = None
        self._centres: dict[int, np.ndarray] = {}  # by track, (SUPERPIXELS, 2) in the frame

    def update(self, frame: Frame, sightings: Sightings) -> np.ndarray:
        """(N, SUPERPIXELS, 2) pixels per second since the frame before; NaN where unseen."""
        flows = np.full((len(sightings.people), SUPERPIXELS, 2), np.nan, "f4")
        image, centres = Pyramid(frame.gray), {}
        if self._before is not None:
            earlier_image, earlier = self._before
            elapsed_s = sightings.t - earlier.t
            known = {int(person["track_id"]): person for person in earlier.people}
            for flow, person in zip(flows, sightings.people, strict=True):
                if (key := int(person["track_id"])) in known and person["flow_quality"] > 0:
                    crop = _Crop(known[key], earlier_image)
                    moved_px = self._flow(crop, image, person["torso_flow_pxps"] * elapsed_s)
                    middles, shifts = crop.segment(earlier.people, self._centres.get(key), moved_px)
                    centres[key], flow[:] = middles + shifts, shifts / elapsed_s
        self._before, self._centres = (image, sightings), centres
        return flows

    def _flow(self, crop: "_Crop", after: Pyramid, expected_px: np.ndarray) -> np.ndarray:
        """(H, W, 2) motion of the crop's pixels, in the frame's. The crop moves with the person."""
        # Whole pixels, so that both crops are interpolated alike.
        ahead_px = np.round(expected_px / 2**crop.level) * 2**crop.level
        flow = self._dense.calc(crop.pixels, crop.cut(after, ahead_px), None)  # type: ignore[call-overload]
        return flow[::STRIDE, ::STRIDE] / crop.scale + ahead_px


class _Crop:
    """One person, cut out of a frame and scaled to `CROP_STATURE_PX`."""

    def __init__(self, person: np.void, image: Pyramid) -> None:
        self._stature_px = float(person["stature_px"])
        self._size = image[0].shape[::-1]
        self.scale = CROP_STATURE_PX / self._stature_px
        self.level = image.level_for(self._stature_px, 1.5 * CROP_STATURE_PX)
        top = np.array([person["box"][::2].mean(), person["box"][1]])
        self._corner = (
            top + np.array([0, self._stature_px / 2]) - np.divide(CROP_SIZE, 2) / self.scale
        )
        seen = person["keypoints"][:, 2:] > SEEN
        upright = top + _UPRIGHT * self._stature_px
        self._keypoints = self._inside(np.where(seen, person["keypoints"][:, :2], upright))
        self.pixels = self.cut(image, np.zeros(2))

    def cut(self, image: Pyramid, shift_px: np.ndarray) -> np.ndarray:
        source = np.column_stack([np.eye(2) / self.scale, self._corner + shift_px]) / 2**self.level
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image[self.level], source, CROP_SIZE, flags=flags)

    def segment(
        self, people: np.ndarray, carried: np.ndarray | None, moved_px: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """One round of SLIC. Each superpixel's middle and mean motion; NaN if too small."""
        centres = SEEDS @ self._keypoints
        if carried is not None:
            strayed = np.linalg.norm(self._inside(carried) - centres, axis=1, keepdims=True)
            alive = strayed < STRAY_STATURES * CROP_STATURE_PX / STRIDE
            centres = np.where(alive, self._inside(carried), centres)
        grey = cv2.blur(self.pixels, (3, 3))[::STRIDE, ::STRIDE] / (GREY_LEVELS_PER_PX * STRIDE)
        rows, columns = np.nonzero(self._mask(people))
        points = np.column_stack([columns, rows, grey[rows, columns]])
        x, y = centres.clip(0, np.subtract(grey.shape[::-1], 1)).astype(int).T
        centres = np.column_stack([centres, grey[y, x]])
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members = (nearest == np.arange(SUPERPIXELS)[:, None]).astype(float)
        counts = members.sum(axis=1, keepdims=True)
        means = members @ np.hstack([points[:, :2], moved_px[rows, columns]])
        means /= np.where(counts >= MIN_PIXELS, counts, np.nan)
        return means[:, :2] * STRIDE / self.scale + self._corner, means[:, 2:]

    def _inside(self, points_px: np.ndarray) -> np.ndarray:
        """From the frame's pixels to the segments' grid."""
        return (points_px - self._corner) * self.scale / STRIDE

    def _mask(self, people: np.ndarray) -> np.ndarray:
        """The body, as far as it is in the image and no taller person is in front of it."""
        mask = np.zeros(np.floor_divide(CROP_SIZE[::-1], STRIDE), np.uint8)
        points = self._keypoints.round().astype(np.int32)
        neck = points[[EARS, SHOULDERS]].mean(axis=1).astype(np.int32)
        width = round(LIMB_WIDTH_STATURES * CROP_STATURE_PX / STRIDE) - 1
        cv2.fillConvexPoly(mask, points[_TORSO], 1)
        cv2.polylines(mask, [*points[_BONES], points[_TORSO], neck], True, 1, width)
        in_front = (people["stature_px"] > self._stature_px) & (people["unseen_s"] == 0)
        for box in people["box"][in_front]:
            mask[self._area(box)] = 0
        in_image = np.zeros_like(mask)
        in_image[self._area(np.array([0, 0, *self._size]))] = 1
        return mask & in_image

    def _area(self, box: np.ndarray) -> tuple[slice, slice]:
        (x1, y1), (x2, y2) = self._inside(box.reshape(2, 2)).clip(0).astype(int)
        return slice(y1, y2), slice(x1, x2)
