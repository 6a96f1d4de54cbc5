"""Which device a phone's topic is listened to for."""

import math
from collections import deque

TAKEOVER_S = 3.0  # longer than the wait for an app that posts once a second
REMEMBERED = 16


class Devices:
    """A new device takes over at once. One that was replaced waits until the other is silent.

    So two phones on one topic, or a driver that alternates frame ids, give one clean stream.

    Attributes:
        current: The device that is listened to; None before the first.
        rival: One that is being ignored, if any.
        changes: How often the device has changed.
    """

    def __init__(self) -> None:
        self.current: str | None = None
        self.rival: str | None = None
        self.changes = 0
        self._replaced: deque[str] = deque(maxlen=REMEMBERED)
        self._rival_since_s: float | None = None  # on the rival's clock
        self._rival_missed_since_s = math.inf  # on the current device's

    def listens_to(self, device: str, t: float) -> bool:
        """Whether to use a sample that `device` sent at `t`."""
        if device == self.current:
            self._rival_since_s = None
            self._rival_missed_since_s = min(self._rival_missed_since_s, t)
            if t - self._rival_missed_since_s > TAKEOVER_S:
                self.rival = None
            return True
        if device in self._replaced:
            if self._rival_since_s is None or device != self.rival:
                self._rival_since_s = t
            self.rival, self._rival_missed_since_s = device, math.inf
            if abs(t - self._rival_since_s) < TAKEOVER_S:
                return False
        if self.current is not None:
            self._replaced.append(self.current)
            self.changes += 1
        self.current, self.rival, self._rival_since_s = device, None, None
        return True
