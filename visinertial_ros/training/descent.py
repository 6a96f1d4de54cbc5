"""The optimiser and schedule of the matcher and of its baselines, so that none gains by them."""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor, nn
from tqdm import trange

from visinertial_ros.errors import InputError

LEARNING_RATE = 6e-3
WARM_UP_STEPS = 40
REPORTS = 10


def muon(matrices: Iterable[Tensor], weight_decay: float, momentum: float) -> torch.optim.Optimizer:
    """It takes matrices only, and gets much further than Adam in the same number of steps."""
    if not hasattr(torch.optim, "Muon"):
        raise InputError(f"Training needs PyTorch 2.9 or later, and this is {torch.__version__}.")
    return torch.optim.Muon(
        matrices, weight_decay=weight_decay, momentum=momentum, adjust_lr_fn="match_rms_adamw"
    )


def descend(
    network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float = LEARNING_RATE
) -> Iterator[int]:
    """Train in place on one batch's `loss` after another. Yields the step `REPORTS` times."""
    optimisers = [
        muon([tensor for tensor in network.parameters() if tensor.ndim == 2], 0.03, 0.9),
        torch.optim.AdamW([tensor for tensor in network.parameters() if tensor.ndim != 2]),
    ]
    torch.set_flush_denormal(True)  # a loss's far tails would otherwise slow the CPU
    try:
        for step in trange(1, steps + 1, desc="training", disable=None):
            network.zero_grad()
            loss().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            share = min(step / WARM_UP_STEPS, 1) * min(1.5 * (1 - step / (steps + 1)), 1)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate * share
                optimiser.step()
            if step * REPORTS % steps < REPORTS:
                yield step
    finally:
        torch.set_flush_denormal(False)
