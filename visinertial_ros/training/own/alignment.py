"""Finds the clock offset of a take. With the carrier known, weak evidence is enough for that."""

from dataclasses import replace

import numpy as np
import torch

from visinertial_ros.inertial.features import phone_features
from visinertial_ros.matching.evidence import log_ratio, person_keys, phone_keys
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.training.matcher_data import CLIP_TICKS, levelled_ticks
from visinertial_ros.training.own.takes import Stint, Take
from visinertial_ros.vision.features import person_features

PEAK_TICKS = 4  # further from the best offset, another peak is another step
MIN_LEAD = 3.0  # of the best offset's evidence over that of any other peak: odds of 20
MIN_PROOF = 7.0  # without labels, what tells a carrier from a passer-by over 1200 offsets


def aligned(
    take: Take, network: MatchingNetwork, search_s: float, *, labelled: bool
) -> Take | None:
    """The take with the phone on the camera's clock; None if no offset stands out.

    Unless it is `labelled`, stints that do not show themselves to be the carrier's are dropped.
    """
    reach = round(search_s * TICK_RATE_HZ)
    evidence = np.array([_evidence(stint, take, network, reach) for stint in take.stints])
    total = (evidence if labelled else evidence.clip(0)).sum(axis=0)
    best = int(total.argmax())
    distance = np.abs(np.arange(len(total)) - best)
    if total[best] - total[distance > PEAK_TICKS].max(initial=-np.inf) < MIN_LEAD:
        return None
    stints = take.stints
    if not labelled:
        stints = [stint for stint, own in zip(stints, evidence[:, best], strict=True) if own > 0]
        if total[best] < MIN_PROOF:
            return None
    offset_ticks = best - reach + _vertex(total[max(best - 1, 0) : best + 2])
    return replace(take, stints=stints, imu=take.imu.shifted(-offset_ticks / TICK_RATE_HZ))


def _evidence(stint: Stint, take: Take, network: MatchingNetwork, reach: int) -> np.ndarray:
    """(2 * reach + 1,) for each offset. The unknown angles are taken to hold for a clip."""
    ticks = range(stint.ticks.start - reach, stint.ticks.stop + reach)
    seen = person_features(stint.measured[:, None]).swapaxes(0, 1)
    felt = phone_features(levelled_ticks(take.imu, ticks))[None]
    with torch.inference_mode():
        person = person_keys(network.person(torch.from_numpy(seen))[0][0]).permute(1, 2, 0)
        phone = phone_keys(network.phone(torch.from_numpy(felt))[0][0]).T
        sums = [
            torch.conv1d(phone[:, t : t + CLIP_TICKS + 2 * reach], person[..., t : t + CLIP_TICKS])
            for t in range(0, person.shape[-1], CLIP_TICKS)
        ]
    return log_ratio(torch.stack(sums, dim=1).numpy()).sum(axis=0)


def _vertex(values: np.ndarray) -> float:
    """Where a parabola through three values peaks, from the middle one."""
    if len(values) < 3:
        return 0.0
    before, peak, after = values.tolist()
    return (after - before) / max(2 * (2 * peak - before - after), 1e-9)
