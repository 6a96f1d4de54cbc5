"""The commands as users run them, start-up included, on simulated inputs of several sizes."""

import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from tqdm import tqdm

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.tables import markdown
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.recordings.imu_file import write_imu
from visinertial_ros.simulation import phone, procedural
from visinertial_ros.simulation.recording import frame_times, make_scene, write_scene
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.simulation.signals import RATE_HZ, Rng

HEADER = ("Command", "Input", "Seconds", "CPU seconds", "Peak memory, MB")
USUAL = SceneSettings(people=5)
VARIATIONS = {
    "100 s": replace(USUAL, seconds=100.0),
    "480p": replace(USUAL, width_px=854),
    "1080p": replace(USUAL, width_px=1920),
    "4K": replace(USUAL, width_px=3840),
    "1 person": replace(USUAL, people=1),
    "30 people": replace(USUAL, people=30),
}
WALK_MINUTES, WALK_RATE_HZ = (1, 10, 60), 100
SAMPLE_S = 0.02

# The command's name in the table, the input's, and the arguments.
Job = tuple[str, str, list[str | Path]]


def commands_table(rng: Rng) -> str:
    """The usual input of `locate` is 10 s of 720p at 30 fps, with five people and one phone."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        jobs = [("--help", "", ["--help"]), *_walk_jobs(folder, rng), *_locate_jobs(folder, rng)]
        for command, name, arguments in tqdm(jobs, "timing", disable=None):
            rows.append([f"`{command}`", name, *min(_cost(arguments, folder) for _ in range(2))])
    return markdown(HEADER, rows)


def _walk_jobs(folder: Path, rng: Rng) -> Iterator[Job]:
    walker = procedural.walker(round(60 * RATE_HZ), procedural.Habits.draw(rng), "pocket", rng)
    minute = phone.at_rate(walker.imu, WALK_RATE_HZ, rng)
    for minutes in WALK_MINUTES:
        rows = np.vstack([minute.shifted(60.0 * k).rows for k in range(minutes)])
        write_imu(log := folder / f"walk{minutes}.csv", ImuSamples.from_rows(rows))
        for command in ("odometry", "odometry --no-plot", "displacement"):
            yield command, f"{minutes} min at {WALK_RATE_HZ} Hz", [*command.split(), log]


def _locate_jobs(folder: Path, rng: Rng) -> Iterator[Job]:
    quick = "locate --no-video"
    for name, settings in {"usual": USUAL, **VARIATIONS}.items():
        (scene := folder / name).mkdir()
        bag = name in ("usual", "100 s")
        write_scene(make_scene(settings, rng), frame_times(settings), scene, rng, bag=bag)
        inputs: list[str | Path] = [scene / "video.mp4", "--imu", scene / "phone1.csv"]
        yield quick, name, [*quick.split(), *inputs]
        if bag:
            yield "locate", name, ["locate", *inputs]
            yield quick, f"{name}, as a bag", [*quick.split(), scene / "bag"]
        if settings.people >= 10:
            inputs += [f"--imu={scene}/phone{number}.csv" for number in range(2, 11)]
            yield quick, f"{name}, 10 phones", [*quick.split(), *inputs]


def _cost(arguments: list[str | Path], folder: Path) -> tuple[float, float, int]:
    """Memory is sampled: the peak that the kernel keeps for a child starts at its parent's size."""
    command, peak = [sys.executable, "-m", "visinertial_ros", *arguments], 0
    began_s, before = time.perf_counter(), psutil.Process().cpu_times()
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(SAMPLE_S)
        if process.returncode:
            output.seek(0)
            raise InputError(f"visinertial {arguments[0]} failed: {output.read()}")
    used = np.subtract(psutil.Process().cpu_times(), before)
    return time.perf_counter() - began_s, float(used[2:4].sum()), peak // 10**6  # the children's
