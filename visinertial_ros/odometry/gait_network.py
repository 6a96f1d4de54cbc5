"""The gait network: from six seconds of level motion to the walker's velocity.

It is a causal, dilated convolution over scalars and horizontal vectors. Vectors are only ever
mixed and scaled, and reach the scalars through dot and cross products. So turning the input
about gravity turns the velocity and changes nothing else, exactly and without being learnt.

It is written once, in operations that NumPy and PyTorch share: training passes tensors, and
inference passes arrays and never pays for importing PyTorch.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

KIND, VERSION, WEIGHTS_FILE = "gait", 1, "gait.safetensors"
DILATIONS = (1, 1, 2, 4, 8, 16, 32, 3)
CONTEXT_FRAMES = 1 + sum(DILATIONS)
LOOKAHEAD_FRAMES = 6  # one step: before that, a start cannot be told from a shift of weight
_INPUTS = 10

Array = Any  # np.ndarray or torch.Tensor


class Gait(NamedTuple):
    """Per frame, the state `LOOKAHEAD_FRAMES` earlier.

    Attributes:
        velocity_mps: (2, ..., T) in the frame's axes. Shrinks when the direction is unclear.
        speed_mps: (..., T), which does not shrink.
        walking_logit: (..., T) log-odds that the person is going somewhere.
        log_speed_sigma, log_velocity_sigma: (..., T) of the error in m/s, per axis.
    """

    velocity_mps: Array
    speed_mps: Array
    walking_logit: Array
    log_speed_sigma: Array
    log_velocity_sigma: Array


def weight_shapes(scalars: int, vectors: int) -> dict[str, tuple[int, int]]:
    """The matrices of a network with this many channels. A bias is a matrix of one row."""
    layer = {
        "vector_mix": (2 * vectors, vectors),
        "partner": (vectors, vectors),
        "scalar_mix": (2 * scalars + 2 * vectors, scalars),
        "bias": (1, scalars),
        "update": (scalars, scalars),
        "gate": (scalars, vectors),
    }
    return {
        "in.scalars": (_INPUTS, scalars),
        "in.vectors": (_INPUTS, vectors),
        **{f"{i}.{name}": shape for i in range(len(DILATIONS)) for name, shape in layer.items()},
        "out.scalars": (scalars, len(Gait._fields) - 1),
        "out.bias": (1, len(Gait._fields) - 1),
        "out.vectors": (vectors, 1),
    }


def estimate_gait(
    weights: Mapping[str, Array], scalars: Array, vectors: Array, xp: ModuleType = np
) -> Gait:
    """Run the network on (..., T, 10) scalars and (2, ..., T, 10) vectors, with library `xp`."""
    scalars, vectors = scalars @ weights["in.scalars"], vectors @ weights["in.vectors"]
    for i, dilation in enumerate(DILATIONS):
        tame_scalars, tame_vectors = _tamed(scalars, vectors, xp)
        mixed = _beside_past(tame_vectors, dilation, xp) @ weights[f"{i}.vector_mix"]
        (x, y), (u, v) = mixed, mixed @ weights[f"{i}.partner"]
        dots, crosses = x * u + y * v, x * v - y * u
        seen = xp.concatenate([_beside_past(tame_scalars, dilation, xp), dots, crosses], -1)
        hidden = (seen @ weights[f"{i}.scalar_mix"] + weights[f"{i}.bias"]).clip(min=0)
        scalars = scalars + hidden @ weights[f"{i}.update"]
        vectors = vectors + mixed * xp.tanh(hidden @ weights[f"{i}.gate"])
    scalars, vectors = _tamed(scalars, vectors, xp)
    outputs = scalars @ weights["out.scalars"] + weights["out.bias"]
    return Gait((vectors @ weights["out.vectors"])[..., 0], *xp.moveaxis(outputs, -1, 0))


def _tamed(scalars: Array, vectors: Array, xp: ModuleType) -> tuple[Array, Array]:
    """Large activations are scaled down to about 1. Small ones keep their size, which is speed."""
    scalar_power = (scalars * scalars).mean(-1)[..., None]
    vector_power = (vectors * vectors).mean(-1).sum(0)[..., None]
    return scalars / xp.sqrt(0.5 + 0.5 * scalar_power), vectors / xp.sqrt(0.25 + vector_power)


def _beside_past(channels: Array, frames: int, xp: ModuleType) -> Array:
    """Each frame's channels, and those of `frames` earlier: zeros before the stream began."""
    before = xp.zeros_like(channels[..., :frames, :])
    past = xp.concatenate([before, channels[..., :-frames, :]], -2)
    return xp.concatenate([channels, past], -1)
