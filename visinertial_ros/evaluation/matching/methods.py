"""Ways to pick one person for a phone, after a given time. None may answer "nobody"."""

from collections.abc import Callable, Sequence

import numpy as np

from visinertial_ros.evaluation.matching.films import Film
from visinertial_ros.evaluation.matching.trials import Screening, at
from visinertial_ros.inertial.levelling import ACC
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.matching.people_stream import track_table
from visinertial_ros.ticks import GAIT_MEMORY_S, TICK_RATE_HZ, fading_mean
from visinertial_ros.training.matcher_data import levelled_ticks
from visinertial_ros.vision.features import QUALITY, TORSO, tick_measurements

WINDOWS_S = (1.0, 2.0, 3.0, 5.0)

# For one phone: the track picked after each of WINDOWS_S. A method prepares one per film.
Picker = Callable[[ImuSamples], Sequence[int | None]]
Method = Callable[[Film], Picker]


def ours(network: MatchingNetwork) -> Method:
    """The likeliest track by the belief, which searches the clock offset as it always does."""

    def prepare(film: Film) -> Picker:
        screening = Screening(network, film.frames, until_s=max(WINDOWS_S))

        def pick(imu: ImuSamples) -> list[int | None]:
            steps = list(screening.steps(imu))
            return [at(steps, window_s).favourite for window_s in WINDOWS_S]

        return pick

    return prepare


def measured_ticks(film: Film) -> tuple[np.ndarray, np.ndarray, range]:
    """The track ids of the longest window, their (T, N, COLUMNS) measurements, and the ticks."""
    frames = [frame for frame in film.frames if frame.t <= max(WINDOWS_S) + 1e-6]
    track_ids = np.unique(np.concatenate([frame.people["track_id"] for frame in frames]))
    table = track_table([frame.people for frame in frames[1:]], track_ids)
    ticks = range(round(max(WINDOWS_S) * TICK_RATE_HZ))
    t = np.array([frame.t for frame in frames])
    return track_ids, tick_measurements(table, t, frames[0].size, ticks), ticks


def best_by_correlation(
    track_ids: np.ndarray, seen: np.ndarray, felt: np.ndarray, quality: np.ndarray
) -> list[int | None]:
    """For each window, the track whose (T, N) signal best follows the phone's (T,) or (T, N)."""
    felt = felt.reshape(len(felt), -1) * (quality > 0)
    ends = [round(window_s * TICK_RATE_HZ) - 1 for window_s in WINDOWS_S]
    product, seen_power, felt_power, count = (
        np.cumsum(terms * (quality > 0), axis=0)[ends]
        for terms in (seen * felt, seen**2, felt**2, 1)
    )
    # By significance, so that a track glimpsed for a moment does not win on a lucky step.
    scores = product / np.sqrt(seen_power * felt_power + 1e-12) * np.sqrt(count)
    return [int(track_ids[row.argmax()]) if len(row) else None for row in scores]


def correlation(film: Film) -> Picker:
    """No learning: the band-passed vertical velocity of the torso against the phone's."""
    track_ids, measured, ticks = measured_ticks(film)
    upward = -measured[..., TORSO.start + 1]
    seen = _high_passed(upward - fading_mean(upward, GAIT_MEMORY_S))

    def pick(imu: ImuSamples) -> list[int | None]:
        felt = _high_passed(fading_mean(levelled_ticks(imu, ticks)[:, ACC][:, 2], GAIT_MEMORY_S))
        return best_by_correlation(track_ids, seen, felt, measured[..., QUALITY])

    return pick


def _high_passed(signal: np.ndarray) -> np.ndarray:
    return signal - fading_mean(signal, 0.7)
