"""The baselines' optimiser and schedule: the default's, so that neither side gains by them."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from tqdm import trange

LEARNING_RATE = 6e-3
WARM_UP_STEPS = 40
REPORTS = 10


def descend(network: nn.Module, loss: Callable[[], Tensor], steps: int) -> Iterator[int]:
    """Train in place on one batch's `loss` after another. Yields the step `REPORTS` times."""
    optimisers = [
        torch.optim.Muon(
            [tensor for tensor in network.parameters() if tensor.ndim == 2],
            weight_decay=0.03,
            momentum=0.9,
            adjust_lr_fn="match_rms_adamw",
        ),
        torch.optim.AdamW([tensor for tensor in network.parameters() if tensor.ndim != 2]),
    ]
    for step in trange(1, steps + 1, desc="training", disable=None):
        network.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        share = min(step / WARM_UP_STEPS, 1.5 * (1 - step / (steps + 1)), 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
            optimiser.step()
        if step * REPORTS % steps < REPORTS:
            yield step
