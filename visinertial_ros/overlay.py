"""Draws the localizer's answer on a frame."""

import cv2
import numpy as np

from visinertial_ros.localizer import Localization
from visinertial_ros.matching.match import State
from visinertial_ros.vision.frame import Frame, fitted

MAX_SIDE_PX = 1280
# BGR, from Okabe and Ito's palette, which colour-blind people can tell apart.
PHONE_COLOURS = ((115, 158, 0), (0, 159, 230), (178, 114, 0), (167, 121, 204), (0, 94, 213))
NEUTRAL = (70, 70, 70)
WHITE = (255, 255, 255)


def overlay_size(frame_size: tuple[int, int]) -> tuple[int, int]:
    return fitted(frame_size, min(MAX_SIDE_PX, max(frame_size)))


def annotated(frame: Frame, localization: Localization) -> np.ndarray:
    """A BGR image of `overlay_size`: everybody's probability, the carriers, each phone's state."""
    image = frame.colour(*overlay_size(frame.size)).copy()
    scale, matches = image.shape[1] / frame.size[0], localization.matches
    colours = {phone: PHONE_COLOURS[i % len(PHONE_COLOURS)] for i, phone in enumerate(matches)}
    carried = {match.track_id: phone for phone, match in matches.items()}
    for person in sorted(localization.people, key=lambda person: person["track_id"] in carried):
        track_id = int(person["track_id"])
        x1, y1, x2, y2 = (person["box"] * scale).astype(int).tolist()
        chance = max((m.probabilities.get(track_id, 0) for m in matches.values()), default=0)
        label = f"#{track_id} {min(chance, 0.999):.1%}"
        if phone := carried.get(track_id):
            cv2.rectangle(image, (x1, y1), (x2, y2), colours[phone], 3)
            _label(image, f"{phone}: {label}", x1, y1, colours[phone])
        else:
            cv2.rectangle(image, (x1, y1), (x2, y2), WHITE, 1)
            _label(image, label, x1, y1, NEUTRAL)
    bottom = 0
    for phone, match in matches.items():
        colour = colours[phone] if match.state is State.LOCKED else NEUTRAL
        text = f"{phone}: {match.state.value}. {match.advice}"
        bottom += _label(image, text, 0, bottom, colour, below=True)
    return image


def _label(
    image: np.ndarray, text: str, x: int, y: int, colour: tuple[int, ...], *, below: bool = False
) -> int:
    """Text on a plate that stands on (x, y), or hangs from it. Returns the plate's height."""
    font, size = cv2.FONT_HERSHEY_SIMPLEX, max(0.4, max(image.shape) / 2200)
    (width, height), descent = cv2.getTextSize(text, font, size, 1)
    width, plate = width + 8, height + descent + 6
    x, top = max(0, min(x, image.shape[1] - width)), y if below else max(0, y - plate)
    cv2.rectangle(image, (x, top), (x + width, top + plate), colour, -1)
    cv2.putText(image, text, (x + 4, top + height + 3), font, size, WHITE, 1, cv2.LINE_AA)
    return plate
