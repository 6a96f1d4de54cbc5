"""Cuts aligned takes into the clips that the matcher is trained on."""

from collections.abc import Iterator, Sequence

import numpy as np

from visinertial_ros.inertial.features import phone_features
from visinertial_ros.matching.network import KERNEL
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.training.matcher_data import (
    CLIP_TICKS,
    GROUP,
    LEAD_TICKS,
    Clips,
    levelled_ticks,
)
from visinertial_ros.training.own.takes import MIN_STINT_S, Take
from visinertial_ros.vision.features import person_features

# Every clip is a stranger to every other, so no two may show the same moment: not even when a
# group's members are compared a few ticks apart. Hence a second between those, and a quarter of
# a second, which is half a step, between any two.
APART_TICKS, PASSES = 20, 4
MAX_CLIPS = 6000  # 140 MB
SETTLING_TICKS = 60  # for the attitude filter


def clips_of(takes: Sequence[Take], rng: np.random.Generator) -> Clips | None:
    """Groups show one person at moments that follow each other. None if there is no full group."""
    ticks = round(sum(take.seconds for take in takes) * TICK_RATE_HZ)
    apart = max(APART_TICKS, ticks * PASSES // MAX_CLIPS)
    groups = []
    for first in range(0, apart - apart % PASSES, apart // PASSES):
        if parts := [part for take in takes for part in _cut(take, first, apart, rng)]:
            clips = Clips.joined(parts)
            groups.append(clips.groups(np.arange(len(clips.lead) // GROUP)))
    return Clips.joined(groups) if any(len(part.lead) for part in groups) else None


def _cut(take: Take, first: int, apart: int, rng: np.random.Generator) -> Iterator[Clips]:
    # The search for the clock offset leaves up to half a tick of error.
    imu = take.imu.shifted(rng.uniform(-0.6, 0.6) / TICK_RATE_HZ)
    context = KERNEL - 1
    for stint in take.stints:
        before = SETTLING_TICKS + LEAD_TICKS + context
        heard = range(stint.ticks.start - before, stint.ticks.stop + CLIP_TICKS)
        felt = phone_features(levelled_ticks(imu, heard))[SETTLING_TICKS:].astype("f2")
        for start in range(first, len(stint.ticks) - round(MIN_STINT_S * TICK_RATE_HZ), apart):
            measured = stint.measured[start : start + CLIP_TICKS]
            padded = np.pad(measured, ((context, CLIP_TICKS - len(measured)), (0, 0)))
            person = person_features(padded[:, None]).swapaxes(0, 1).astype("f2")
            phone = felt[None, start : start + context + LEAD_TICKS + CLIP_TICKS]
            yield Clips(person, phone, np.array([LEAD_TICKS]))
