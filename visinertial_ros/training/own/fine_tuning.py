"""Adapts the matcher to a folder of recordings, and keeps the result only if that is safe."""

import logging
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.against_truth import LOCKED_TIME, WRONG_TIME, totals
from visinertial_ros.evaluation.recordings.folder import recording_folders
from visinertial_ros.evaluation.recordings.workers import Failure, for_each
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.recordings.output import write_file
from visinertial_ros.training.matcher import GROUPS_PER_STEP, fit, scores
from visinertial_ros.training.matcher_data import GROUP, Casting, Clips, simulated_clips
from visinertial_ros.training.own.clips import clips_of
from visinertial_ros.training.own.study import Study, study
from visinertial_ros.vision.sightings import IN_VIEW_S

logger = logging.getLogger(__name__)

WEIGHTS_FILE = "matcher.safetensors"
HELD_OUT_SHARE = 0.25
LEARNING_RATE = 1e-3
SIMULATED_PER_OWN = 2
CHECK_GROUPS = 60  # 23,000 pairs of look-alikes
OWN, SIMULATED = "held-out clips", "simulated clips"
STRANGERS = "evidence that 0.2% of look-alikes reach"
STRANGERS_SLACK = 0.25  # that quantile rests on a few dozen pairs, and is no surer than this
TEMPERING_LOGIT, MAX_TEMPERINGS = 0.1, 12  # each takes about a tenth off the evidence

Figures = dict[str, float | None]


@dataclass(frozen=True)
class FineTuning:
    """What fine-tuning did.

    Attributes:
        before, after: Figures on the held-out recordings, and on simulated people.
        held_out: The names of the recordings that were not trained on.
        trained_s: How much walking was.
        weights: The file to give as `model`; None if it was not written, for the `refusal`.
    """

    before: Figures
    after: Figures
    held_out: list[str]
    trained_s: float
    weights: Path | None
    refusal: str | None


def fine_tune(
    folder: str | PathLike[str],
    out: str | PathLike[str] = "out/fine-tuned",
    *,
    held_out: str | PathLike[str] | None = None,
    settings: LocalizerSettings | None = None,
    detections: str | None = None,
    data: str | PathLike[str] | None = None,
    epochs: int = 4,
    seed: int = 0,
    jobs: int = 1,
) -> FineTuning:
    """Train on from `settings.model`, and write `matcher.safetensors` into `out` if it is better.

    Args:
        held_out: A folder of recordings to score on. By default, a quarter of those in `folder`.
        data: The public recordings, so that the simulated clips have real phones.
        detections, jobs: As for `score_recordings`.
    """
    out, settings, rng = Path(out), settings or LocalizerSettings(), np.random.default_rng(seed)
    network = MatchingNetwork.load(Path(settings.model) if settings.model else None)
    play = partial(_studies, detections=detections, jobs=jobs)
    training, testing = _split(Path(folder), held_out, out, partial(play, settings), rng)
    takes = [take for each in training.values() for take in each.takes]
    if (own := clips_of(takes, rng)) is None:
        raise InputError(
            f"{folder} has under 12 s of a carrier in view whose phone could be aligned with the "
            "camera. Record longer walks with turns and stops, or give offset_s in the labels."
        )
    casting = Casting(None if data is None else Path(data))
    checks = {
        OWN: clips_of([t for each in testing.values() for t in each.takes], rng),
        SIMULATED: simulated_clips(casting, CHECK_GROUPS, rng),
    }
    measure = partial(_clip_figures, {name: clips for name, clips in checks.items() if clips})
    before = _run_figures(testing) | measure(network)

    torch.manual_seed(seed)
    groups = len(own.lead) // GROUP
    mixed = Clips.joined([own, simulated_clips(casting, SIMULATED_PER_OWN * groups, rng)])
    steps = math.ceil(epochs * len(mixed.lead) / GROUP / GROUPS_PER_STEP)
    fit(network, mixed, steps=steps, rng=rng, learning_rate=LEARNING_RATE)
    on_clips = _temper(network, before, measure)
    with tempfile.TemporaryDirectory() as scratch:
        (trial := Path(scratch) / WEIGHTS_FILE).write_bytes(network.to_bytes())
        after = _run_figures(play(replace(settings, model=str(trial)), list(testing))) | on_clips
    if not (refusal := _refusal(before, after)):
        write_file(out / WEIGHTS_FILE, network.to_bytes())
    trained_s = sum(take.seconds for take in takes)
    weights = None if refusal else out / WEIGHTS_FILE
    return FineTuning(before, after, [path.name for path in testing], trained_s, weights, refusal)


def _studies(
    settings: LocalizerSettings, folders: Sequence[Path], *, detections: str | None, jobs: int
) -> dict[Path, Study]:
    studies = {}
    for folder, result in for_each(partial(study, settings, detections), folders, jobs).items():
        if isinstance(result, Failure):
            logger.warning("%s is left out. %s", folder.name, result.reason)
        else:
            studies[folder] = result
    return studies


def _split(
    folder: Path,
    held_out: str | PathLike[str] | None,
    out: Path,
    play: Callable[[Sequence[Path]], dict[Path, Study]],
    rng: np.random.Generator,
) -> tuple[dict[Path, Study], dict[Path, Study]]:
    """The studies to train on, and those to score on."""
    ours = recording_folders(folder, ignored=out)
    apart = [] if held_out is None else recording_folders(Path(held_out), ignored=out)
    ours = [path for path in ours if not any(map(path.samefile, apart))]
    studies = play(ours + apart)
    if held_out is None:
        usable = list(studies)
        count = math.ceil(HELD_OUT_SHARE * len(usable))
        apart = [usable[index] for index in sorted(rng.permutation(len(usable))[:count])]
    testing = {path: studies.pop(path) for path in apart if path in studies}
    if not studies or not testing:
        raise InputError("Two usable recordings are needed: one to train on, and one to score on.")
    for path in (path for path, each in studies.items() if not each.takes):
        logger.warning("%s is not trained on: no phone could be aligned with a carrier.", path.name)
    return studies, testing


def _run_figures(studies: dict[Path, Study]) -> Figures:
    return totals([score for each in studies.values() for score in each.scores])


def _clip_figures(checks: dict[str, Clips], network: MatchingNetwork) -> Figures:
    return {
        f"{name}: {figure}": value
        for name, clips in checks.items()
        for figure, value in scores(network, clips).items()
    }


def _temper(
    network: MatchingNetwork, before: Figures, measure: Callable[[MatchingNetwork], Figures]
) -> Figures:
    """A network grows too sure on little data. Lower it until look-alikes get no further."""
    for _ in range(MAX_TEMPERINGS):
        if not _trusts_strangers(before, after := measure(network)):
            return after
        lower_confidence(network)
    return measure(network)


def lower_confidence(network: MatchingNetwork) -> None:
    """The last output of the person's encoder is the logit of the weight of each tick."""
    *_, bias = network.person.head.parameters()
    bias.data[-1] -= TEMPERING_LOGIT


def _trusts_strangers(before: Figures, after: Figures) -> bool:
    """A model that makes nothing of these recordings sets no standard: the simulated clips do."""
    usual = before[f"{SIMULATED}: {STRANGERS}"] or 0
    names = (name for name in after if name.endswith(STRANGERS))
    return any((after[n] or 0) > max(before[n] or 0, usual) + STRANGERS_SLACK for n in names)


def _refusal(before: Figures, after: Figures) -> str | None:
    def change(name: str) -> float:
        return (after[name] or 0) - (before[name] or 0)

    if change("phones"):
        return "a held-out recording could not be played again"
    # A longer lock meets more crossings, at which a box may stray for a frame or two.
    if change(WRONG_TIME) > IN_VIEW_S or _trusts_strangers(before, after):
        return "they would lock on strangers more often"
    if change(LOCKED_TIME) <= 0:
        return "they find the carriers no better"
    return None
