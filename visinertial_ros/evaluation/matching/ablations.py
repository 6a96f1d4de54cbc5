"""The paper's ablations of the published method: what each of its inputs is worth."""

from pathlib import Path

import numpy as np
import torch

from visinertial_ros.evaluation.matching.accuracy import Outcomes
from visinertial_ros.evaluation.matching.methods import WINDOWS_S
from visinertial_ros.evaluation.tables import interval
from visinertial_ros.published.network import PublishedNetwork, Variant
from visinertial_ros.training.baselines.superpixel_clips import SuperpixelClips
from visinertial_ros.training.baselines.triplets import fit

VARIANTS = {
    "filtered IMU; flow, pose and box": Variant(),
    "raw IMU": Variant(low_pass=False),
    "raw IMU and its velocity": Variant(low_pass=False, velocity=True),
    "velocity for acceleration": Variant(low_pass=False, velocity=True, acceleration=False),
    "flow and pose": Variant(box=False),
    "flow and box": Variant(pose=False),
    "flow alone": Variant(pose=False, box=False),
}


def trained(variant: Variant, clips: SuperpixelClips, steps: int, seed: int) -> PublishedNetwork:
    """With one seed, every variant starts from the same weights and sees the same batches."""
    torch.manual_seed(seed)
    network = PublishedNetwork(variant)
    list(fit(network, clips, steps, np.random.default_rng(seed)))
    return network


def plot(outcomes: Outcomes, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.5), layout="constrained")
    panels = figure.subplots(1, len(WINDOWS_S), sharex=True, sharey=True)
    for window, axes in enumerate(panels):
        columns = (right[:, window].tolist() for right in outcomes.right.values())
        share, low, high = np.transpose(list(map(interval, columns)))
        axes.errorbar(
            share, list(outcomes.right), xerr=np.abs([share - low, high - share]), fmt="o"
        )
        axes.axvline(np.mean(100 / outcomes.people), color="grey", ls=":")
        axes.set(title=f"after {WINDOWS_S[window]:g} s", xlim=(0, 102))
    panels[0].invert_yaxis()
    figure.supxlabel("carrier picked (%), with 95% intervals; dotted: chance")
    figure.savefig(path, dpi=100)
