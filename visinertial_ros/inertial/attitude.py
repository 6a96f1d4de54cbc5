"""Which way is up: turns samples from the phone's axes into level ones."""

import numpy as np
from scipy.spatial.transform import Rotation
from vqf import VQF


class AttitudeFilter:
    """Tracks the phone's attitude. Heading starts anywhere and follows the gyroscope."""

    def __init__(self, rate_hz: float) -> None:
        self._filter = VQF(1 / rate_hz, magDistRejectionEnabled=False)

    def update(self, acc: np.ndarray, gyro: np.ndarray) -> Rotation:
        """N rotations from the phone's axes to a frame with z up, for (N, 3) uniform samples."""
        state = self._filter.updateBatch(np.ascontiguousarray(gyro), np.ascontiguousarray(acc))
        return Rotation.from_quat(state["quat6D"][:, [1, 2, 3, 0]])
