"""Training clips for the matcher: groups of people who move alike, each with their phone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from visinertial_ros.inertial.features import phone_features
from visinertial_ros.inertial.levelling import COLUMNS, Leveller
from visinertial_ros.inertial.resampling import Resampler
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.network import KERNEL, VERSION
from visinertial_ros.recordings.datasets import recordings
from visinertial_ros.simulation import phone, procedural
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.motion_capture import captured_actor
from visinertial_ros.simulation.observation import frame_times, observe
from visinertial_ros.simulation.real_walks import load_walks, walk_actors
from visinertial_ros.simulation.scene import Rig, Scene
from visinertial_ros.simulation.settings import PLACEMENTS
from visinertial_ros.simulation.signals import RATE_HZ, Rng
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.features import person_features, tick_measurements
from visinertial_ros.weights import encode_weights, load_weights

GROUP = 8
JOB_GROUPS = 250
CLIP_TICKS = 160
LEAD_TICKS = 30  # how long the phone has been heard, in half of the clips, when the person appears
APART_S = 2.4  # or, given the lead, two clips of one recording could show the same moment
SAMPLES = round((CLIP_TICKS + LEAD_TICKS) / TICK_RATE_HZ * RATE_HZ) + 5

# Shares of the real walks. tyrex is two people in a small room; ilc2020 is many, but has no truth.
DATASET_SHARES = {"oxiod": 0.3, "ridi": 0.22, "tyrex": 0.15, "ilc2020": 0.23, "motionsense": 0.1}


@dataclass(frozen=True)
class Clips:
    """Features of pairs that belong together, `GROUP` by `GROUP`.

    Attributes:
        person: (N, KERNEL - 1 + CLIP_TICKS, features)
        phone: (N, KERNEL - 1 + CLIP_TICKS + LEAD_TICKS, features)
        lead: (N,) the phone's tick that goes with the person's first.
    """

    person: np.ndarray
    phone: np.ndarray
    lead: np.ndarray

    @classmethod
    def joined(cls, parts: "list[Clips]") -> "Clips":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def load(cls, path: Path) -> "Clips":
        return cls(**load_weights(path, kind="clips", version=VERSION))

    def save(self, path: Path) -> None:
        path.write_bytes(encode_weights(vars(self), kind="clips", version=VERSION))

    def groups(self, indices: np.ndarray) -> "Clips":
        rows = (indices[:, None] * GROUP + np.arange(GROUP)).ravel()
        return Clips(self.person[rows], self.phone[rows], self.lead[rows])


class Casting:
    """Draws groups of actors from real walks, motion capture and the procedural model.

    A group shares one recording or one set of habits, so that its members are each other's hard
    negatives: the same person and cadence at another time.

    Args:
        data: The folder of public recordings. Without it, everybody is procedural.
        held_out: Draw only on the real walks that training leaves out.
    """

    def __init__(self, data: Path | None, *, held_out: bool = False) -> None:
        walks = load_walks(data, "held-out" if held_out else "train") if data else []
        clips = recordings(data / "motion", "train") if data else []
        self.walks = [walk for walk in walks if walk.seconds > 25]
        self._clips = [clip for clip in clips if float(clip.row["seconds"]) > 4]
        self._shares = (
            [1, 0, 0, 0] if held_out else [0.6, 0.18, 0.13, 0.09] if data else [0, 0.6, 0.4, 0]
        )

    def group(self, rng: Rng) -> list[Actor]:
        casts = [self._real, self._procedural, self._standing, self._captured]
        cast = casts[rng.choice(len(casts), p=self._shares)]
        actors = list(islice(cast(rng), GROUP))
        return [actor.mirrored() for actor in actors] if rng.random() < 0.5 else actors

    def _real(self, rng: Rng) -> Iterator[Actor]:
        names = np.array([walk.recording.row["dataset"] for walk in self.walks])
        lengths = np.sqrt([walk.seconds for walk in self.walks])
        shares = lengths * [DATASET_SHARES[name] / lengths[names == name].sum() for name in names]
        walk = self.walks[rng.choice(len(shares), p=shares / shares.sum())]
        # One recording has too few separate stretches for a group: others of its kind join it.
        alike = [other for other in self.walks if other.kind == walk.kind]
        sources, factor = alike + [walk] * int(walk.seconds // 15), rng.uniform(0.85, 1.2)
        for actor in walk_actors(sources, round(SAMPLES * factor) + 2, rng, apart_s=APART_S):
            yield actor.hurried(factor, SAMPLES)

    def _procedural(self, rng: Rng) -> Iterator[Actor]:
        habits = procedural.Habits.draw(rng)
        for placement in rng.choice(PLACEMENTS, GROUP):
            yield procedural.walker(SAMPLES, habits, placement, rng)

    def _standing(self, rng: Rng) -> Iterator[Actor]:
        for placement in rng.choice(["swinging", "pocket", "hand"], GROUP, p=[0.65, 0.23, 0.12]):
            yield procedural.stander(SAMPLES, placement, rng, lively=rng.random() < 0.88)

    def _captured(self, rng: Rng) -> Iterator[Actor]:
        shares = np.array([min(float(clip.row["seconds"]), 30) for clip in self._clips])
        for index in rng.choice(len(shares), GROUP, replace=False, p=shares / shares.sum()):
            placement = rng.choice(["swinging", "pocket", "bag", "chest"], p=[0.45, 0.3, 0.1, 0.15])
            yield captured_actor(self._clips[index], SAMPLES, placement, rng)


def filmed(actor: Actor, start_s: float, rng: Rng) -> tuple[Scene, np.ndarray]:
    """The actor alone before a random camera, and the times of its frames from `start_s` on."""
    size = [(1280, 720), (640, 480), (1920, 1080), (720, 1280)][
        rng.choice(4, p=[0.5, 0.25, 0.2, 0.05])
    ]
    camera = Camera.from_field_of_view(size, rng.uniform(50, 90) * min(1, size[0] / size[1]))
    rig = Rig.draw(len(actor.joints), camera, rng, moving=rng.random() < 0.3)
    scene = Scene.staged(rig, [actor], rng)
    return scene, start_s + frame_times(scene.duration_s - start_s, rng)


def simulated_clips(casting: Casting, groups: int, rng: Rng) -> Clips:
    """Made on all cores if there are many; the same whatever the number of cores."""
    sizes = [min(JOB_GROUPS, groups - done) for done in range(0, groups, JOB_GROUPS)]
    jobs = (delayed(_job)(casting, *job) for job in zip(sizes, rng.spawn(len(sizes)), strict=True))
    parts = Parallel(n_jobs=-1 if len(sizes) > 1 else 1, return_as="generator")(jobs)
    return Clips.joined(list(tqdm(parts, "simulating", len(sizes), disable=None)))


def _job(casting: Casting, groups: int, rng: Rng) -> Clips:
    return Clips.joined([_clip(actor, rng) for _ in range(groups) for actor in casting.group(rng)])


def _clip(actor: Actor, rng: Rng) -> Clips:
    lead = LEAD_TICKS * (len(actor.joints) == SAMPLES and rng.random() < 0.5)
    scene, t = filmed(actor, lead / TICK_RATE_HZ, rng)
    people = observe(scene.rig, scene.actors[0].joints, t, rng, hidden_at_times=rng.random() < 0.45)
    ticks = range(lead - KERNEL + 1, lead + CLIP_TICKS)
    person = person_features(tick_measurements(people[:, None], t, scene.rig.camera.size, ticks))
    # The search for the clock offset leaves up to half a tick of error.
    imu = _impaired(actor.imu, rng).shifted(rng.uniform(-0.6, 0.6) / TICK_RATE_HZ)
    heard = phone_features(levelled_ticks(imu, range(1 - KERNEL, CLIP_TICKS + LEAD_TICKS)))
    return Clips(person.swapaxes(0, 1).astype("f2"), heard[None].astype("f2"), np.array([lead]))


def _impaired(imu: ImuSamples, rng: Rng) -> ImuSamples:
    if rng.random() < 0.04:
        return phone.as_on_a_gimbal(imu, rng)
    if rng.random() < 0.07:
        imu = phone.without_gravity(imu)
    if rng.random() < 0.12:
        imu = phone.without_gyroscope(imu)
    elif rng.random() < 0.03:  # one that is there but reports only noise
        imu = ImuSamples(imu.t, imu.acc, rng.normal(0, rng.uniform(0.001, 0.03), imu.gyro.shape))
    return phone.at_rate(imu, rng.uniform(20, 40), rng) if rng.random() < 0.1 else imu


def levelled_ticks(imu: ImuSamples, ticks: range) -> np.ndarray:
    """(len(ticks), COLUMNS) of a whole recording; zeros where it has no samples."""
    resampler, leveller = Resampler(TICK_RATE_HZ), Leveller()
    levelled, first = np.zeros((len(ticks), COLUMNS)), ticks.start
    for block in resampler.push(imu) + resampler.flush():
        if block.restarted:
            leveller = Leveller()
        rows = leveller.update(block.acc, block.gyro)
        where = block.first_tick + len(block.acc) - len(rows) - first + np.arange(len(rows))
        wanted = (where >= 0) & (where < len(ticks))
        levelled[where[wanted]] = rows[wanted]
    return levelled
