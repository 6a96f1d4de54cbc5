"""Where somebody is, and how well that is known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class Place:
    """A pelvis, in the level frame of a `Viewpoint`.

    Attributes:
        position_m, velocity_mps: (3,) each.
        heading_rad: The way they last walked; at first, towards the camera.
        sight: (3,) unit vector along which the position is least certain.
        along_sigma_m, across_sigma_m: Standard deviations along `sight` and across it.
        source: "depth", "floor", "body" (its size alone) or "phone".
    """

    position_m: np.ndarray
    velocity_mps: np.ndarray
    heading_rad: float
    sight: np.ndarray
    along_sigma_m: float
    across_sigma_m: float
    velocity_sigma_mps: float
    source: str

    @property
    def covariance_m2(self) -> np.ndarray:
        along = np.outer(self.sight, self.sight)
        return along * self.along_sigma_m**2 + (np.eye(3) - along) * self.across_sigma_m**2


class Pose(NamedTuple):
    """A `Place` in the frame in which it is published. Its x is the heading, and its z is up.

    Attributes:
        axes: (3, 3) from the person's frame to that one.
        covariance_m2: (3, 3) of the position.
    """

    position_m: np.ndarray
    axes: np.ndarray
    velocity_mps: np.ndarray
    covariance_m2: np.ndarray
