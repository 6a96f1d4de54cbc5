"""UTD-MHAD: a real skeleton with a real IMU on the wrist or thigh, moving on the spot.

The skeleton is filmed by the simulator's camera, with its errors; no pixels are drawn.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visinertial_ros.evaluation.matching.trials import Screening
from visinertial_ros.evaluation.tables import markdown, percentage
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.recordings.datasets import Recording
from visinertial_ros.simulation.observation import observe
from visinertial_ros.simulation.scene import OPTICAL_AXES, Rig
from visinertial_ros.simulation.signals import RATE_HZ, Rng, sampled, times
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.sightings import Sightings

CANDIDATES = (2, 3, 4, 5)
TRIALS = 150  # per cell
FRAME_RATE_HZ = 30.0
LONGEST_S = 8.0
CAMERA = Camera.from_field_of_view((1280, 720), 70.0)


@dataclass(frozen=True)
class _Take:
    recording: Recording
    action: str
    person: str
    people: np.ndarray  # a record per frame; after the take, its last pose is held


def gestures_table(data: Path, network: MatchingNetwork, rng: Rng) -> str:
    t = np.arange(0, LONGEST_S, 1 / FRAME_RATE_HZ)
    takes = [_take(path, t, rng) for path in sorted((data / "paired" / "utd-mhad").glob("*.npz"))]
    rows = []
    for name, same_action in (("any actions", False), ("all the same action", True)):
        cells = [
            [_trial(takes, count, same_action, t, network, rng) for _ in range(TRIALS)]
            for count in CANDIDATES
        ]
        right, wrong_locks = np.moveaxis(np.array(cells), -1, 0)
        rows.append([name, *map(percentage, [*right, right.ravel()]), int(wrong_locks.sum())])
    header = ["% right", *(f"{count} people" for count in CANDIDATES), "all", "wrong locks"]
    return markdown(header, rows)


def _take(path: Path, t: np.ndarray, rng: Rng) -> _Take:
    recording, count = Recording(path, {}), round(LONGEST_S * RATE_HZ)
    joints = sampled(recording.arrays["joints"], times(count), float(recording.arrays["rate_hz"]))
    kinect = Rig(CAMERA, np.zeros((count, 3)), np.tile(OPTICAL_AXES, (count, 1, 1)), moving=False)
    action, person, _ = path.stem.split("_")
    return _Take(recording, action, person, observe(kinect, joints, t, rng, hidden_at_times=False))


def _trial(
    takes: list[_Take],
    count: int,
    same_action: bool,
    t: np.ndarray,
    network: MatchingNetwork,
    rng: Rng,
) -> tuple[bool, bool]:
    """Whether the carrier is the favourite at the take's end, and whether another was locked."""
    carrier = takes[rng.integers(len(takes))]
    others = [take for take in takes if take.person != carrier.person]
    others = [take for take in others if take.action == carrier.action or not same_action]
    cast = [carrier, *(others[i] for i in rng.choice(len(others), count - 1, replace=False))]
    table = np.stack([take.people for take in cast], axis=1)
    table["track_id"] = range(count)
    order, imu = rng.permutation(count), carrier.recording.imu
    frames = [
        Sightings(frame_t, CAMERA.size, people[order], np.zeros((count, count)))
        for frame_t, people in zip(t[1:].tolist(), table, strict=True)
    ]
    steps = list(Screening(network, frames, until_s=imu.t[-1]).steps(imu))
    return steps[-1].favourite == 0, any(step.match.track_id not in (None, 0) for step in steps)
