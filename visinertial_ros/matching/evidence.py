"""How two codes become evidence: the log-likelihood ratio of "carries it" against "a stranger".

A tick's evidence is `weights * (margins - squared distance between the embeddings)`, and evidence
adds up over ticks. Two parts of the embedding are 2D vectors, compared after turning the phone's
by an angle that is unknown but steady: its compass heading, and the phase by which it lags its
carrier's torso. A vector's length is the same at every angle, so the margins stand in for it.

Expanding the squared distance makes each sum a dot product, so one matrix multiplication serves
all people and all clock offsets; and the angles can be integrated out exactly.
"""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

SCALARS, ANGLES, VECTORS = 20, 2, 3  # VECTORS share each angle
EMBEDDING = SCALARS + ANGLES * VECTORS * 2
KEY = EMBEDDING + 2  # a code has as many: the embedding, a margin and a weight
SUMS = 1 + 2 * ANGLES  # the part that no angle changes, then a cosine and a sine part per angle
LEANINGS = (0.0, 1.5)  # of each angle's prior towards 0, as a von Mises concentration

Array = TypeVar("Array", np.ndarray, Tensor)


def phone_keys(codes: Tensor) -> Tensor:
    """(..., KEY)"""
    embedding, own, weight = _parts(codes)
    return weight * torch.cat([2 * embedding, torch.ones_like(own), own], dim=-1)


def person_keys(codes: Tensor) -> Tensor:
    """(..., SUMS, KEY), so that `person_keys @ phone_keys` is one tick's share of each sum."""
    embedding, own, weight = _parts(codes)
    key = weight * torch.cat([embedding, own, torch.ones_like(own)], dim=-1)
    return (key @ _SPREAD).unflatten(-1, (SUMS, KEY))


def _parts(codes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    embedding, margin, weight = codes.split([EMBEDDING, 1, 1], dim=-1)
    return embedding, margin - embedding[..., :SCALARS].square().sum(dim=-1, keepdim=True), weight


def _spread() -> Tensor:
    """Copies each part of a key into the rows of its sums; for a sine, turned by 90°."""
    spread = torch.zeros(KEY, SUMS, KEY)
    for index in [*range(SCALARS), *range(EMBEDDING, KEY)]:
        spread[index, 0, index] = 1
    for vector, x in enumerate(range(SCALARS, EMBEDDING, 2)):
        cosine, y = 1 + 2 * (vector // VECTORS), x + 1
        spread[x, cosine, x] = spread[y, cosine, y] = spread[y, cosine + 1, x] = 1
        spread[x, cosine + 1, y] = -1
    return spread.flatten(1)


_SPREAD = _spread()


def log_ratio(sums: Array) -> Array:
    """The evidence in (SUMS, ...) sums, averaged over the unknown angles."""
    total = sums[0]
    for angle, leaning in enumerate(LEANINGS):
        cosine, sine = sums[1 + 2 * angle] + leaning, sums[2 + 2 * angle]
        # The mean of exp(r cos a) over a is the Bessel function I0(r), near exp(sqrt(r² + 4) - 2).
        total = total + (cosine * cosine + sine * sine + 4) ** 0.5 - (leaning**2 + 4) ** 0.5
    return total
