"""The published method behind the default matcher's calls.

The paper picks the nearest of the people it is shown. To have a probability, distances go through
a softmax, with one more candidate of whom nothing was seen: a lone passer-by must at least fit
better than that. It is no model of strangers, and strangers do get locked.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.epoch import Epoch
from visinertial_ros.matching.match import NO_IMU, Lock, Match
from visinertial_ros.matching.matcher import MAX_PHONES
from visinertial_ros.published.inputs import PhoneHistory
from visinertial_ros.published.network import WINDOW_TICKS, PublishedNetwork
from visinertial_ros.published.superpixels import Superpixels
from visinertial_ros.published.tracklets import LATE_TICKS, Tracklets
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.vision.frame import Frame
from visinertial_ros.vision.sightings import Sightings

VERDICT_TICKS = 10  # each verdict encodes a whole window again


@dataclass
class _Phone:
    """Attributes:
    epoch: Finds `offset_s` from arrivals, if that was not given.
    probabilities: By track id, at the last verdict; None if the phone was silent.
    released_tick: Nothing before it counts.
    """

    lock: Lock
    offset_s: float
    epoch: Epoch | None
    history: PhoneHistory = field(default_factory=PhoneHistory)
    newest_t: float | None = None
    probabilities: dict[int, float] | None = None
    released_tick: float = -math.inf


class PublishedMatcher:
    """Like `Matcher`, but it must `see` each frame before `update`."""

    def __init__(self, network: PublishedNetwork, *, lock_probability: float) -> None:
        self._network, self._lock_probability = network, lock_probability
        self._superpixels, self._tracklets = Superpixels(), Tracklets()
        self._phones: dict[str, _Phone] = {}
        self._judged_tick = -math.inf

    def add_phone(self, phone: str, *, max_offset_s: float, epoch_s: float | None = None) -> None:
        """Start afresh. The clocks are taken to be `epoch_s` apart: nothing is searched."""
        if phone not in self._phones and len(self._phones) == MAX_PHONES:
            raise InputError(f"At most {MAX_PHONES} phones can be matched at once.")
        epoch = Epoch() if epoch_s is None else None
        self._phones[phone] = _Phone(Lock(self._lock_probability), epoch_s or 0.0, epoch)

    def add_imu(self, phone: str, samples: ImuSamples) -> None:
        self._phones[phone].history.add(samples)
        if len(finite := samples.t[np.isfinite(samples.t)]):
            self._phones[phone].newest_t = float(finite[-1])

    def release(self, phone: str) -> None:
        ours = self._phones[phone]
        ours.lock, ours.released_tick = Lock(self._lock_probability), self._judged_tick
        ours.probabilities = ours.probabilities and {}

    def see(self, frame: Frame, sightings: Sightings) -> None:
        self._tracklets.add(sightings, self._superpixels.update(frame, sightings))

    def update(
        self, sightings: Sightings, plausibility: Mapping[str, np.ndarray] | None = None
    ) -> dict[str, Match]:
        """`plausibility` is not used: the method knows nothing of where people are."""
        tick = math.floor(sightings.t * TICK_RATE_HZ)
        for phone in self._phones.values():
            if phone.epoch and phone.newest_t is not None:
                phone.epoch.update(sightings.t, phone.newest_t)
                phone.offset_s, phone.newest_t = phone.epoch.offset_s, None
            if tick < phone.released_tick:  # the clock went back
                phone.released_tick = -math.inf
        if not 0 <= tick - self._judged_tick < VERDICT_TICKS:
            self._judged_tick = tick
            for phone in self._phones.values():
                phone.probabilities = self._verdict(phone, sightings.people["track_id"], tick)
        in_view = sightings.in_view["track_id"].tolist()
        return {name: _decided(phone, in_view) for name, phone in self._phones.items()}

    def _verdict(self, phone: _Phone, track_ids: np.ndarray, now: int) -> dict[int, float] | None:
        """Over the last window that the phone's samples reach."""
        ahead = round(phone.offset_s * TICK_RATE_HZ)
        lately = phone.history.heard(range(now + ahead - LATE_TICKS, now + ahead))
        if not lately.any():
            return None
        end = now - int(lately[::-1].argmax())
        ticks = range(end - WINDOW_TICKS, end)
        phone_ticks = range(ticks.start + ahead, ticks.stop + ahead)
        counts = phone.history.heard(phone_ticks) & (np.array(ticks) >= phone.released_tick)
        people = self._tracklets.window(track_ids, ticks) * counts[:, None]
        candidates = np.concatenate([people, np.zeros((1, *people.shape[1:]), "f4")])
        apart = self._network.people_distances(phone.history.window(phone_ticks)[None], candidates)
        chances = softmax(-apart[0] / float(self._network.temperature))
        return dict(zip(track_ids.tolist(), chances[:-1].tolist(), strict=True))


def _decided(phone: _Phone, in_view: list[int]) -> Match:
    if phone.probabilities is None:
        phone.lock.interrupt()
        return NO_IMU
    chances = {key: phone.probabilities.get(key, 0.0) for key in in_view}
    return phone.lock.decide(chances, phone.offset_s, phone_still=False)
