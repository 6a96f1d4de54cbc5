"""Matches any number of phones with the people in view."""

from collections.abc import Mapping

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.match import Match
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.matching.people_stream import PeopleStream, by_track
from visinertial_ros.matching.phone_matcher import PhoneMatcher
from visinertial_ros.vision.sightings import Sightings

MAX_PHONES = 32
SHARING_ODDS = 0.05  # that one person carries two of the phones, against one each


class Matcher:
    """Fed samples and sightings in the order of their arrival; returns a `Match` per phone."""

    def __init__(self, network: MatchingNetwork, *, lock_probability: float) -> None:
        self._network, self._lock_probability = network, lock_probability
        self._people = PeopleStream(network.person)
        self._phones: dict[str, PhoneMatcher] = {}

    def add_phone(self, phone: str, *, max_offset_s: float, epoch_s: float | None = None) -> None:
        """Start looking for a phone's carrier, afresh if the name is in use."""
        if phone not in self._phones and len(self._phones) == MAX_PHONES:
            raise InputError(f"At most {MAX_PHONES} phones can be matched at once.")
        self._phones[phone] = PhoneMatcher(
            self._network.phone,
            max_offset_s=max_offset_s,
            lock_probability=self._lock_probability,
            epoch_s=epoch_s,
        )

    def add_imu(self, phone: str, samples: ImuSamples) -> None:
        self._phones[phone].add(samples)

    def release(self, phone: str) -> None:
        self._phones[phone].release()

    def update(
        self, sightings: Sightings, plausibility: Mapping[str, np.ndarray] | None = None
    ) -> dict[str, Match]:
        """`plausibility` has, for any phone, a factor up to 1 on the prior of each person."""
        if encoded := self._people.update(sightings):
            for name, phone in self._phones.items():
                phone.update(encoded, (plausibility or {}).get(name))
        track_ids = sightings.in_view["track_id"]
        beliefs = [phone.belief for phone in self._phones.values()]
        alone = [by_track(belief.probabilities, belief.track_ids, track_ids) for belief in beliefs]
        together = one_phone_each(np.reshape(alone, (len(alone), len(track_ids))))
        return {
            name: phone.decide(dict(zip(track_ids.tolist(), row.tolist(), strict=True)))
            for (name, phone), row in zip(self._phones.items(), together, strict=True)
        }


def one_phone_each(probabilities: np.ndarray) -> np.ndarray:
    """(phones, people) probabilities, lowered where another phone claims the same person."""
    if len(probabilities) < 2:
        return probabilities
    nobody = 1 - probabilities.sum(axis=1, keepdims=True)
    free = 1 - (1 - SHARING_ODDS) * probabilities
    weighted = probabilities * free.prod(axis=0) / free
    # Taking a rival away must not raise anybody: that would lock by elimination, not by evidence.
    return np.minimum(probabilities, weighted / (nobody + weighted.sum(axis=1, keepdims=True)))
