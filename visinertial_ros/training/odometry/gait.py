"""Training of the gait network."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from visinertial_ros.errors import InputError
from visinertial_ros.odometry.features import RATE_HZ, SAMPLES_PER_FRAME, frames_of
from visinertial_ros.odometry.gait_network import (
    LOOKAHEAD_FRAMES,
    Gait,
    estimate_gait,
    weight_shapes,
)
from visinertial_ros.recordings.datasets import Recording
from visinertial_ros.training.descent import muon
from visinertial_ros.training.odometry.augmentation import fiddling, varied_crop
from visinertial_ros.training.odometry.examples import Example, example_of

SCALAR_CHANNELS, VECTOR_CHANNELS = 64, 24
_CROP_SAMPLES, _BATCH = 800, 16
_LEARNING_RATE = 4e-3
# How often each source is drawn. Those with optical truth at a natural pace teach the most.
_SHARES = {
    "oxiod": 0.36,
    "ridi": 0.28,
    "tyrex": 0.14,
    "ilc2020": 0.08,
    "motionsense": 0.08,
    "broad": 0.03,
}
_FIDDLING_SHARE, _FIDDLING_EXAMPLES = 0.09, 1000
_NO_GYROSCOPE_SHARE = 0.07
_POCKET_EMPHASIS = 1.8  # it is where most phones ride


def train_gait(
    walks: Sequence[Recording],
    *,
    steps: int,
    seed: int,
    start: Mapping[str, np.ndarray] | None = None,
) -> dict[str, np.ndarray]:
    """The weights of a network trained for `steps` batches, from `start` or from scratch."""
    rng = np.random.default_rng(seed)
    examples, chances = _pool(walks, rng)
    weights = {
        name: torch.tensor(values, dtype=torch.float32, requires_grad=True)
        for name, values in (start or _initial_weights(rng)).items()
    }
    optimizers = _optimizers(weights)
    for step in trange(steps, desc="Training", disable=None):
        drawn = rng.choice(len(examples), _BATCH, p=chances)
        scalars, vectors, *labels = _batch(
            [varied_crop(examples[i], _CROP_SAMPLES, rng) for i in drawn]
        )
        _loss(estimate_gait(weights, scalars, vectors, torch), *labels).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        for optimizer in optimizers:
            warm_up, cool_down = (step + 1) / 30, 1.5 * (1 - step / steps)
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(warm_up, 1, cool_down)
            optimizer.step()
            optimizer.zero_grad()
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def _pool(walks: Sequence[Recording], rng: np.random.Generator) -> tuple[list[Example], np.ndarray]:
    """Examples and the chance of drawing each, so that no one person's hours outweigh the rest."""
    walks = [walk for walk in walks if len(walk.imu) > 1.2 * _CROP_SAMPLES]
    if not walks:
        raise InputError(f"No training walk lasts {1.2 * _CROP_SAMPLES / RATE_HZ:.0f} s or more.")
    kinds = [(walk.row["dataset"], walk.row["person"], walk.row["placement"]) for walk in walks]
    kind_samples: Counter[tuple[str, str, str]] = Counter()
    for kind, walk in zip(kinds, walks, strict=True):
        kind_samples[kind] += len(walk.imu)
    chances = np.array(
        [len(w.imu) / kind_samples[k] ** 0.6 for k, w in zip(kinds, walks, strict=True)]
    )
    chances *= [_POCKET_EMPHASIS if kind[2] == "pocket" else 1 for kind in kinds]
    sources = np.array([kind[0] for kind in kinds])
    for source in set(sources):
        chances[sources == source] *= _SHARES.get(source, 0.3) / chances[sources == source].sum()
    examples = [example_of(walk, gyroscope=has) for has in (True, False) for walk in walks]
    examples += [fiddling(22.0, rng) for _ in range(_FIDDLING_EXAMPLES)]
    fiddling_chances = np.full(_FIDDLING_EXAMPLES, _FIDDLING_SHARE / _FIDDLING_EXAMPLES)
    chances = np.concatenate([chances, chances * _NO_GYROSCOPE_SHARE, fiddling_chances])
    return examples, chances / chances.sum()


def _initial_weights(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Variance-preserving, but small wherever a layer writes back, so that depth starts mild."""
    weights = {}
    for name, shape in weight_shapes(SCALAR_CHANNELS, VECTOR_CHANNELS).items():
        writes_back = name.startswith("out") or name.endswith(("update", "gate"))
        gain = 0.0 if name.endswith("bias") else 0.2 if writes_back else 1.0
        weights[name] = rng.normal(0, gain / np.sqrt(shape[0]), shape)
    return weights


def _optimizers(weights: dict[str, torch.Tensor]) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, which it fits in fewer steps, and Adam for the rest."""
    hidden = [name for name in weights if name[0].isdigit() and not name.endswith("bias")]
    return [
        muon([weights[name] for name in hidden], weight_decay=0.05, momentum=0.95),
        torch.optim.Adam([weight for name, weight in weights.items() if name not in hidden]),
    ]


def _batch(crops: Sequence[Example]) -> list[torch.Tensor]:
    """Scalars and vectors; then speed, direction in each frame's axes, and walking."""
    frames = [frames_of(crop.level) for crop in crops]
    middles = slice(SAMPLES_PER_FRAME // 2, None, SAMPLES_PER_FRAME)
    direction = np.stack([crop.direction[middles] for crop in crops])
    direction = direction * np.exp(-1j * np.stack([each.heading_rad for each in frames]))
    labels = [
        np.stack([crop.speed_mps[middles] for crop in crops]),
        np.stack([direction.real, direction.imag]),
        np.stack([crop.walking[middles] for crop in crops]),
    ]
    inputs = [np.stack([f.scalars for f in frames]), np.stack([f.vectors for f in frames], axis=1)]
    arrays = inputs + [label[..., :-LOOKAHEAD_FRAMES] for label in labels]
    return [torch.tensor(array, dtype=torch.float32) for array in arrays]


def _loss(
    gait: Gait, speed_mps: torch.Tensor, direction: torch.Tensor, walking: torch.Tensor
) -> torch.Tensor:
    gait = Gait(*(output[..., LOOKAHEAD_FRAMES:] for output in gait))
    velocity_mps = speed_mps * direction
    speed_error = (gait.speed_mps - speed_mps).nan_to_num()
    velocity_error = (gait.velocity_mps - velocity_mps).nan_to_num()
    mistaken = functional.binary_cross_entropy_with_logits(
        gait.walking_logit, walking.nan_to_num(), weight=walking.isfinite().float()
    )
    return (
        _robust(speed_error, 0.1)
        + _robust(speed_error.mean(dim=-1), 0.03)  # errors that do not cancel are what add up
        + _robust(velocity_error, 0.1)
        + 0.3 * mistaken
        + 0.02 * _surprise(speed_error, gait.log_speed_sigma, speed_mps.isfinite())
        + 0.02 * _surprise(velocity_error, gait.log_velocity_sigma, velocity_mps.isfinite())
    )


def _robust(error: torch.Tensor, knee: float) -> torch.Tensor:
    return functional.smooth_l1_loss(error, torch.zeros_like(error), beta=knee)


def _surprise(error: torch.Tensor, log_sigma: torch.Tensor, known: torch.Tensor) -> torch.Tensor:
    """Negative log-likelihood under a Laplace law of that deviation. It trains only the latter."""
    size = error.detach().abs() + 0.005
    return ((2**0.5 * size * torch.exp(-log_sigma) + log_sigma) * known).mean()
