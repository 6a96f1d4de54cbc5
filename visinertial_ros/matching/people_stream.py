"""Sightings, frame by frame, to each person's keys on the tick grid."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from visinertial_ros.matching.evidence import KEY, SUMS, person_keys
from visinertial_ros.matching.network import KERNEL, PersonEncoder
from visinertial_ros.ticks import HISTORY_TICKS, TICK_RATE_HZ
from visinertial_ros.vision.features import COLUMNS, is_still, person_features, tick_measurements
from visinertial_ros.vision.sightings import MAX_FRAME_GAP_S, SIGHTING, Sightings

TICKS_PER_STEP = 4  # a call costs much more than a tick, and 5 verdicts a second are plenty
KEPT_TICKS = 80  # how long keys wait for the phone's side: a late batch and a clock offset


@dataclass(frozen=True)
class EncodedPeople:
    """The last `KEPT_TICKS` ticks of everybody in `sightings`.

    Attributes:
        new_ticks: Those that were added just now; the last of them ends the arrays.
        keys: (KEPT_TICKS, N, SUMS, KEY), zeros where a person was not measured.
        still: (KEPT_TICKS, N)
    """

    sightings: Sightings
    new_ticks: range
    keys: np.ndarray
    still: np.ndarray


class PeopleStream:
    """Runs the person encoder over all tracks at once, keeping each track's state."""

    def __init__(self, encoder: PersonEncoder) -> None:
        self._encoder = encoder
        self._t = [-math.inf]  # of the last frame that is used up, then of those that are not
        self._frames: list[np.ndarray] = []
        self._next_tick = 0
        self._track_ids = np.empty(0, int)
        # Each has a column per track.
        self._history = np.empty((HISTORY_TICKS, 0, COLUMNS), "f4")
        self._state = np.empty((2, 0, sum(encoder.STATE_SIZES)), "f4")
        self._keys = np.empty((KEPT_TICKS, 0, SUMS, KEY), "f4")
        self._still = np.empty((KEPT_TICKS, 0), bool)

    def update(self, sightings: Sightings) -> EncodedPeople | None:
        """None until enough new ticks are complete."""
        end = math.floor(sightings.t * TICK_RATE_HZ + 1e-4)
        if not 0 < sightings.t - self._t[-1] <= MAX_FRAME_GAP_S:
            self._t, self._frames, self._next_tick = [sightings.t], [], end
            return None
        self._t.append(sightings.t)
        self._frames.append(sightings.people)
        ticks = range(self._next_tick, end)
        if len(ticks) < TICKS_PER_STEP:
            return None
        self._follow(sightings.people["track_id"])
        if len(self._track_ids):
            table = track_table(self._frames, self._track_ids)
            self._encode(tick_measurements(table, np.array(self._t), sightings.size, ticks))
        self._t, self._frames, self._next_tick = self._t[-2:], self._frames[-1:], end
        return EncodedPeople(sightings, ticks, self._keys, self._still)

    def _follow(self, track_ids: np.ndarray) -> None:
        if not np.array_equal(track_ids, self._track_ids):
            self._history, self._state, self._keys, self._still = (
                by_track(table.swapaxes(0, 1), self._track_ids, track_ids).swapaxes(0, 1)
                for table in (self._history, self._state, self._keys, self._still)
            )
            self._track_ids = track_ids

    def _encode(self, measured: np.ndarray) -> None:
        count = len(measured)
        self._history = _scrolled(self._history, measured)
        features = person_features(self._history)[1 - KERNEL - count :].swapaxes(0, 1)
        with torch.inference_mode():
            codes, state = self._encoder(torch.from_numpy(features), torch.from_numpy(self._state))
            self._keys = _scrolled(self._keys, person_keys(codes).numpy().swapaxes(0, 1))
        self._state = state.numpy()
        self._still = _scrolled(self._still, is_still(self._history)[-count:])


def track_table(frames: list[np.ndarray], track_ids: np.ndarray) -> np.ndarray:
    """(F, N) `SIGHTING` records of these tracks, from each frame's own."""
    table = np.zeros((len(frames), len(track_ids)), SIGHTING)
    for row, people in zip(table, frames, strict=True):
        row[:] = by_track(people, people["track_id"], track_ids)
    return table


def by_track(rows: np.ndarray, row_ids: np.ndarray, track_ids: np.ndarray) -> np.ndarray:
    """The row of each of `track_ids`; zeros for a track that has none."""
    result = np.zeros((len(track_ids), *rows.shape[1:]), rows.dtype)
    wanted, found = np.nonzero(track_ids[:, None] == row_ids)
    result[wanted] = rows[found]
    return result


def _scrolled(table: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.concatenate([table[len(new) :], new])
