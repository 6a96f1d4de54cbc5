"""Trains the matcher: triplet loss shapes the embedding, a likelihood ratio calibrates it."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from visinertial_ros.matching.evidence import SCALARS, SUMS, log_ratio, person_keys, phone_keys
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.training.descent import LEARNING_RATE, descend
from visinertial_ros.training.matcher_data import GROUP, Clips

GROUPS_PER_STEP = 8
CHUNK_TICKS = 10  # evidence is scored every half second
# A group's members are also compared this many ticks apart, so that some are exactly in step.
SHIFTS = (-6, -4, -2, 0, 2, 4, 6)
OTHER_GROUPS = (1, 2)  # and with the members of these next groups in the batch
ALIKE_SHARE = 0.3  # of the strangers a robot meets, taken to move this much like the carrier
# The odds of "stranger" at which evidence must be right, as natural logarithms. A lock among
# several people and 41 clock offsets takes evidence of about 9, so the tail matters most.
PRIOR_LOG_ODDS = (0.5, 4.0, 7.5)
TRIPLET_MARGIN = 0.3
TRIPLET_WEIGHT = 0.3


def fit(
    network: MatchingNetwork,
    clips: Clips,
    *,
    steps: int,
    rng: np.random.Generator,
    learning_rate: float = LEARNING_RATE,
    checkpoint: Callable[[int], None] = lambda step: None,
) -> None:
    """Train in place, calling `checkpoint` with the step now and then, and at the end."""
    groups = len(clips.lead) // GROUP

    def loss() -> Tensor:
        batch = clips.groups(rng.choice(groups, min(groups, GROUPS_PER_STEP), replace=False))
        person, phone = encode(network, batch)
        first_chunk = int(rng.integers(1, person.shape[1] // CHUNK_TICKS - 3))
        triplets = _triplet_loss(person, phone)
        return _ratio_loss(person, phone, first_chunk) + TRIPLET_WEIGHT * triplets

    for step in descend(network, loss, steps, learning_rate):
        checkpoint(step)


def encode(network: MatchingNetwork, clips: Clips) -> tuple[Tensor, Tensor]:
    """(N, T, KEY) codes of the people and of their phones, tick for tick."""
    person, _ = network.person(torch.from_numpy(clips.person).float())
    phone, _ = network.phone(torch.from_numpy(clips.phone).float())
    ticks = torch.from_numpy(clips.lead)[:, None] + torch.arange(person.shape[1])
    return person, phone.gather(1, ticks[..., None].expand_as(person))


def running_sums(person: Tensor, phone: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Sums up to each chunk's end, as (SUMS, chunks, pairs): true, look-alike and unrelated."""
    groups, chunks = len(person) // GROUP, person.shape[1] // CHUNK_TICKS
    seen = person_keys(person).unflatten(1, (chunks, -1)).permute(1, 0, 3, 2, 4)
    seen = seen.reshape(chunks, groups, GROUP * SUMS, -1)
    felt = phone_keys(phone)
    shifted = torch.stack([felt.roll(shift, dims=1) for shift in SHIFTS], dim=1)
    shifted = shifted.reshape(groups, GROUP * len(SHIFTS), chunks, -1).permute(2, 0, 3, 1)
    others = [felt.roll(GROUP * step, dims=0).unflatten(0, (groups, -1)) for step in OTHER_GROUPS]
    others_felt = torch.cat(others, dim=1).reshape(groups, -1, chunks, seen.shape[-1])
    own_group, unrelated = (
        (seen @ keys).unflatten(2, (GROUP, SUMS)).permute(3, 0, 1, 2, 4).cumsum(1).flatten(3)
        for keys in (shifted, others_felt.permute(2, 0, 3, 1))
    )
    same = torch.eye(GROUP, dtype=torch.bool).repeat_interleave(len(SHIFTS), dim=1).flatten()
    true = same.nonzero()[SHIFTS.index(0) :: len(SHIFTS), 0]
    alike = own_group.index_select(-1, (~same).nonzero()[:, 0])
    return own_group.index_select(-1, true).flatten(2), alike.flatten(2), unrelated.flatten(2)


def _ratio_loss(person: Tensor, phone: Tensor, first_chunk: int) -> Tensor:
    """Noise-contrastive estimation, whose optimum makes summed evidence a log-likelihood ratio.

    Sums run from the start and from `first_chunk`, so that a steady walk, whose later steps
    repeat its earlier ones, is not counted again and again.
    """
    true, alike, unrelated = (
        log_ratio(torch.cat([sums, sums[:, first_chunk:] - sums[:, first_chunk - 1, None]], dim=1))
        for sums in running_sums(person, phone)
    )
    losses = [
        softplus(prior - true).mean()
        + math.exp(prior) * ALIKE_SHARE * softplus(alike - prior).mean()
        + math.exp(prior) * (1 - ALIKE_SHARE) * softplus(unrelated - prior).mean()
        for prior in PRIOR_LOG_ODDS
    ]
    return torch.stack(losses).mean()


def _triplet_loss(person: Tensor, phone: Tensor) -> Tensor:
    """A phone is nearer to its carrier than to anybody else, over each two seconds."""
    window = 4 * CHUNK_TICKS
    seen, felt = (
        (codes[..., :SCALARS] * (codes[..., -1:] > 0))
        .reshape(len(codes), -1, window * SCALARS)
        .transpose(0, 1)
        for codes in (person, phone)
    )
    distances = torch.cdist(felt, seen) / math.sqrt(window)
    positive = distances.diagonal(dim1=1, dim2=2)[..., None]
    return (positive - distances + TRIPLET_MARGIN).relu().mean()


def scores(network: MatchingNetwork, clips: Clips) -> dict[str, float]:
    """How the evidence after 2 and 5 seconds separates carriers from look-alikes."""
    with torch.no_grad():
        parts = [
            running_sums(*encode(network, clips.groups(np.array(groups))))[:2]
            for groups in np.array_split(
                np.arange(len(clips.lead) // GROUP), 1 + len(clips.lead) // 256
            )
        ]
    true, alike = (log_ratio(torch.cat(part, dim=-1)) for part in zip(*parts, strict=True))
    rivals = alike.reshape(*true.shape, -1)
    result = {}
    for seconds in (2, 5):
        chunk = 2 * seconds - 1
        result[f"beats a look-alike after {seconds} s"] = (
            (true[chunk, :, None] > rivals[chunk]).float().mean()
        )
        result[f"median evidence after {seconds} s"] = true[chunk].median()
    threshold = alike.max(dim=0).values.quantile(0.998)
    result["evidence that 0.2% of look-alikes reach"] = threshold
    for seconds in (3, 5):
        passed = true[: 2 * seconds].max(dim=0).values > threshold
        result[f"carriers past that by {seconds} s"] = passed.float().mean()
    return {name: float(value) for name, value in result.items()}
