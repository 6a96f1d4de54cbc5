"""Plays one recording, to score a model on it and to take training material from it."""

from dataclasses import dataclass
from pathlib import Path

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.against_truth import Judge, PhoneScore, Truth
from visinertial_ros.evaluation.recordings.folder import LABELS_FILE, open_recording
from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.offline.playing import played
from visinertial_ros.offline.video_replay import STARTED_BY_HAND_S
from visinertial_ros.training.own.alignment import aligned
from visinertial_ros.training.own.takes import Take, TakeCutter

MAX_COMPANY_SHARE = 0.1  # of an unlabelled recording's frames: a false detection, or a passer-by


@dataclass(frozen=True)
class Study:
    """A score for each phone, and the takes whose clocks could be aligned."""

    scores: list[PhoneScore]
    takes: list[Take]


def study(settings: LocalizerSettings, detections: str | None, folder: Path) -> Study:
    recording = open_recording(folder, detections)
    inputs, truth = recording.inputs, recording.truth or Truth.of_one_walker()
    alone = in_company = 0  # frames
    with played(inputs, settings) as (phones, steps):
        judge = Judge(truth, phones)
        cutters = [TakeCutter(truth, number, phone) for number, phone in enumerate(phones)]
        for step in steps:
            alone += len(step.localization.people) == 1
            in_company += len(step.localization.people) > 1
            judge.add(step)
            for cutter in cutters:
                cutter.add(step)
    if recording.truth is None and in_company > MAX_COMPANY_SHARE * (alone + in_company):
        raise InputError(f"{folder} shows several people, so it needs a {LABELS_FILE}.")

    network = MatchingNetwork.load(Path(settings.model) if settings.model else None)
    takes = []
    for number, cutter in enumerate(cutters):
        by_hand = number < len(inputs.imus) and inputs.offset_s is None
        search_s = max(settings.max_offset_s, STARTED_BY_HAND_S * by_hand)
        for take in cutter.takes():
            takes.append(aligned(take, network, search_s, labelled=recording.truth is not None))
    return Study(list(judge.scores().values()), [take for take in takes if take])
