"""One phone's samples to its keys on the tick grid of its own clock."""

import numpy as np
import torch

from visinertial_ros.inertial.features import is_still, phone_features
from visinertial_ros.inertial.levelling import COLUMNS, Leveller
from visinertial_ros.inertial.resampling import Resampler, UniformBlock
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.evidence import KEY, phone_keys
from visinertial_ros.matching.network import KERNEL, LstmState, PhoneEncoder
from visinertial_ros.ticks import HISTORY_TICKS, TICK_RATE_HZ

KEPT_TICKS = 4096  # 205 s: more than the widest search for the clock offset
MAX_WAITING_BATCHES = 1000  # while no frames come, they are encoded anyway


class PhoneStream:
    """Runs the phone encoder and keeps the latest keys.

    Attributes:
        end_tick: One past the newest tick that has a key; None before the first.
        restarts: How often the stream began anew, and with it the heading.
    """

    def __init__(self, encoder: PhoneEncoder) -> None:
        self._encoder = encoder
        self._resampler = Resampler(TICK_RATE_HZ)
        self._waiting: list[np.ndarray] = []
        self.end_tick: int | None = None
        self.restarts = 0
        # A ring: tick k is in row k % KEPT_TICKS, if `_ticks` says so.
        self._ticks = np.full(KEPT_TICKS, np.iinfo(int).min)
        self._keys = np.zeros((KEPT_TICKS, KEY), "f4")
        self._still = np.zeros(KEPT_TICKS, bool)
        self._restart()

    def add(self, samples: ImuSamples) -> None:
        """Cheap enough to call for each sample: the work waits for `encode`."""
        self._waiting.append(samples.rows)
        if len(self._waiting) > MAX_WAITING_BATCHES:
            self.encode()

    def encode(self) -> float | None:
        """Encode what was added. Returns its typical newest stamp, or None if nothing was."""
        if not self._waiting:
            return None
        samples = ImuSamples.from_rows(np.vstack(self._waiting))
        self._waiting.clear()
        for block in self._resampler.push(samples):
            self._encode(block)
        latest = samples.t[np.isfinite(samples.t)][-5:]
        return float(np.sort(latest)[len(latest) // 2]) if len(latest) else None

    def window(self, ticks: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each tick: whether the phone was heard, its key (else zeros), and if it was still."""
        wanted = np.arange(ticks.start, ticks.stop)
        rows = wanted % KEPT_TICKS
        heard = self._ticks[rows] == wanted
        return heard, self._keys[rows] * heard[:, None], self._still[rows] & heard

    def _restart(self) -> None:
        self._leveller = Leveller()
        self._history = np.zeros((HISTORY_TICKS, COLUMNS))
        self._state: LstmState | None = None

    def _encode(self, block: UniformBlock) -> None:
        if block.restarted:
            self.restarts += 1
            self._restart()
            self._ticks[self._ticks >= block.first_tick] = np.iinfo(int).min  # the clock went back
        levelled = self._leveller.update(block.acc, block.gyro)
        if not (count := len(levelled)):
            return
        history = np.vstack([self._history, levelled])
        features = torch.from_numpy(phone_features(history)[None, 1 - KERNEL - count :])
        self.end_tick = block.first_tick + len(block.acc)
        ticks = np.arange(self.end_tick - count, self.end_tick)
        rows = ticks % KEPT_TICKS
        with torch.inference_mode():
            codes, self._state = self._encoder(features, self._state)
            self._keys[rows] = phone_keys(codes[0]).numpy()
        self._ticks[rows], self._still[rows] = ticks, is_still(history)[-count:]
        self._history = history[-HISTORY_TICKS:]
