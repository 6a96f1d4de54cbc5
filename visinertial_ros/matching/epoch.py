"""Lines a phone's clock up with the camera's to within a second, from the order of arrival."""

from collections import deque

TRUSTED_S = 1.2  # stamps that agree this well are kept: they are better than arrival times
FOREIGN_S = 5.0  # no delay or batching explains this much
PATIENCE_S = 2.0


class Epoch:
    """Phones count from boot, or sit in another time zone; bags loop. Delays are short.

    Attributes:
        offset_s: The phone's clock minus the camera's, roughly.
    """

    def __init__(self) -> None:
        self.offset_s = 0.0
        self._doubts: deque[tuple[float, float]] = deque(maxlen=100)

    def update(self, frame_t: float, phone_t: float) -> bool:
        """Compare a frame's stamp with one that arrived just before. True if the offset moved."""
        lead_s = phone_t - frame_t
        error_s = abs(lead_s - self.offset_s)
        if error_s <= TRUSTED_S:
            self._doubts.clear()
            return False
        if self._doubts and abs(lead_s - self._doubts[-1][1]) > FOREIGN_S:
            self._doubts.clear()
        self._doubts.append((frame_t, lead_s))
        waited_s = abs(frame_t - self._doubts[0][0])
        if len(self._doubts) < 2 or (error_s < FOREIGN_S and waited_s < PATIENCE_S):
            return False
        lead_s = max(lead for _, lead in self._doubts)  # the least delayed sample says most
        self.offset_s = 0.0 if abs(lead_s) <= TRUSTED_S else lead_s
        self._doubts.clear()
        return True
