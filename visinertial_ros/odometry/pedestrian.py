"""Pedestrian odometry: the one object that the command, the node and the localizer feed."""

from collections.abc import Iterator, Mapping

import numpy as np

from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.odometry.calibration import StrideCalibration
from visinertial_ros.odometry.gait import GaitStream, Pace, load_gait_weights
from visinertial_ros.odometry.level_stream import Faults, LevelBlock, LevelStream
from visinertial_ros.odometry.reckoning import DeadReckoning, OdometryUpdate

_REPLAY_SAMPLES = 8192  # enough to amortise each push, few enough to stay in cache


class PedestrianOdometry:
    """Push IMU samples; get ten updates a second, each about 0.7 s behind the newest sample.

    The updates do not depend on how the samples are batched. To reset, make a new object.

    Attributes:
        calibration: May be replaced at any time, and applies from then on.
        latest: The newest update, or None before the first.
    """

    def __init__(
        self,
        calibration: StrideCalibration | None = None,
        weights: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.calibration = calibration or StrideCalibration()
        self.latest: OdometryUpdate | None = None
        self._weights = weights or load_gait_weights()
        self._stream = LevelStream()
        self._stretch = GaitStream(self._weights, 0.0)
        self._reckoning = DeadReckoning()

    @property
    def problem(self) -> str | None:
        """Why samples are being refused now (their rate, their units, no gravity), if they are."""
        return self._stream.problem

    @property
    def faults(self) -> Faults:
        return self._stream.faults

    def push(self, samples: ImuSamples) -> list[OdometryUpdate]:
        return self._advance(self._paces(self._stream.push(samples)))

    def flush(self) -> list[OdometryUpdate]:
        """End the stream: the updates that were waiting for more samples."""
        paces = self._paces(self._stream.flush()) + self._stretch.finish()
        self._stretch = GaitStream(self._weights, 0.0)
        return self._advance(paces)

    def replay(self, samples: ImuSamples) -> Iterator[OdometryUpdate]:
        """Every update of a whole recording, in constant memory."""
        for start in range(0, len(samples), _REPLAY_SAMPLES):
            yield from self.push(samples[start : start + _REPLAY_SAMPLES])
        yield from self.flush()

    def _paces(self, blocks: list[LevelBlock]) -> list[Pace]:
        paces = []
        for block in blocks:
            if block.restarted:
                paces += self._stretch.finish()
                self._stretch = GaitStream(self._weights, block.start_s)
            paces += self._stretch.push(block.level)
        return paces

    def _advance(self, paces: list[Pace]) -> list[OdometryUpdate]:
        updates = [self._reckoning.advance(pace, self.calibration) for pace in paces]
        self.latest = updates[-1] if updates else self.latest
        return updates
