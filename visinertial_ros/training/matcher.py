"""Trains the matcher: triplet loss shapes the embedding, a likelihood ratio calibrates it."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus
from tqdm import trange

from visinertial_ros.matching.network import EMBEDDING, MatchingNetwork, keys
from visinertial_ros.training.matcher_data import GROUP, Clips

GROUPS_PER_STEP = 8
CHUNK_TICKS = 10  # evidence is scored every half second
# A group's members are also compared this many ticks apart, so that some are exactly in step.
SHIFTS = (-6, -4, -2, 0, 2, 4, 6)
# The odds of "stranger" at which evidence must be right, as natural logarithms. A lock among
# several people and 41 clock offsets takes evidence of about 9, so the tail matters most.
PRIOR_LOG_ODDS = (0.0, 3.5, 7.0)
TRIPLET_MARGIN = 0.3
TRIPLET_WEIGHT = 0.3
CHECKPOINT_STEPS = 500


def fit(
    network: MatchingNetwork,
    clips: Clips,
    *,
    steps: int,
    rng: np.random.Generator,
    learning_rate: float = 6e-3,
    checkpoint: Callable[[int], None] = lambda step: None,
) -> None:
    """Train in place, calling `checkpoint` with the step now and then, and at the end."""
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.03)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, steps, pct_start=0.1)
    groups = len(clips.lead) // GROUP
    for step in trange(1, steps + 1, desc="training", disable=None):
        batch = clips.groups(rng.choice(groups, min(groups, GROUPS_PER_STEP), replace=False))
        person, phone = encode(network, batch)
        first_chunk = int(rng.integers(1, person.shape[1] // CHUNK_TICKS - 3))
        loss = _ratio_loss(person, phone, first_chunk) + TRIPLET_WEIGHT * _triplet_loss(
            person, phone
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            checkpoint(step)


def encode(network: MatchingNetwork, clips: Clips) -> tuple[Tensor, Tensor]:
    """(N, T, KEY) codes of the people and of their phones, tick for tick."""
    person, _ = network.person(torch.from_numpy(clips.person).float())
    phone, _ = network.phone(torch.from_numpy(clips.phone).float())
    ticks = torch.from_numpy(clips.lead)[:, None] + torch.arange(person.shape[1])
    return person, phone.gather(1, ticks[..., None].expand_as(person))


def chunk_evidence(person: Tensor, phone: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Evidence per chunk, as (chunks, pairs): true pairs, look-alikes, and unrelated pairs."""
    count, chunks = len(person), person.shape[1] // CHUNK_TICKS
    seen = keys(person, phone=False).reshape(count, chunks, -1).transpose(0, 1)
    felt = keys(phone, phone=True)
    everyone = seen @ felt.reshape(count, chunks, -1).permute(1, 2, 0)
    shifted = torch.stack([felt.roll(shift, dims=1) for shift in SHIFTS], dim=1)
    shifted = shifted.reshape(-1, GROUP * len(SHIFTS), chunks, seen.shape[-1]).permute(2, 0, 3, 1)
    alike = seen.reshape(chunks, -1, GROUP, seen.shape[-1]) @ shifted
    others = ~torch.eye(GROUP, dtype=torch.bool).repeat_interleave(len(SHIFTS), dim=1)
    strangers = ~torch.eye(count, dtype=torch.bool)
    return everyone.diagonal(dim1=1, dim2=2), alike[:, :, others].flatten(1), everyone[:, strangers]


def _ratio_loss(person: Tensor, phone: Tensor, first_chunk: int) -> Tensor:
    """Noise-contrastive estimation, whose optimum makes summed evidence a log-likelihood ratio.

    Sums run from the start and from `first_chunk`, so that a steady walk, whose later steps
    repeat its earlier ones, is not counted again and again.
    """
    true, alike, unrelated = (
        torch.cat([evidence.cumsum(0), evidence[first_chunk:].cumsum(0)])
        for evidence in chunk_evidence(person, phone)
    )
    losses = [
        softplus(prior - true).mean()
        + math.exp(prior)
        * (softplus(alike - prior).mean() + softplus(unrelated - prior).mean())
        / 2
        for prior in PRIOR_LOG_ODDS
    ]
    return torch.stack(losses).mean()


def _triplet_loss(person: Tensor, phone: Tensor) -> Tensor:
    """A phone is nearer to its carrier than to anybody else, over each two seconds."""
    window = 4 * CHUNK_TICKS
    seen, felt = (
        (codes[..., :EMBEDDING] * (codes[..., -1:] > 0))
        .reshape(len(codes), -1, window * EMBEDDING)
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
            chunk_evidence(*encode(network, clips.groups(np.array(groups))))[:2]
            for groups in np.array_split(
                np.arange(len(clips.lead) // GROUP), 1 + len(clips.lead) // 256
            )
        ]
    true, alike = (torch.cat(part, dim=1).cumsum(0) for part in zip(*parts, strict=True))
    rivals = alike.reshape(*true.shape, -1)
    result = {}
    for seconds in (2, 5):
        chunk = 2 * seconds - 1
        result[f"beats a look-alike after {seconds} s"] = (
            (true[chunk, :, None] > rivals[chunk]).float().mean()
        )
        result[f"median evidence after {seconds} s"] = true[chunk].median()
    result["look-alikes that ever pass 7"] = (alike.max(dim=0).values > 7).float().mean()
    return {name: float(value) for name, value in result.items()}
