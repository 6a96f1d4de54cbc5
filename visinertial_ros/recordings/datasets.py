"""The public recordings that training and evaluation use, laid out as docs/training.md says."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples

WALK_RATE_HZ = 50.0


@dataclass(frozen=True)
class Recording:
    """One row of an `index.csv`, whose arrays load on first use."""

    path: Path
    row: dict[str, str]

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        with np.load(self.path) as file:
            return {name: file[name].astype(float) for name in file.files}

    @property
    def imu(self) -> ImuSamples:
        acc, gyro = self.arrays["acc"], self.arrays["gyro"]
        return ImuSamples(np.arange(len(acc)) / WALK_RATE_HZ, acc, gyro)


def recordings(folder: Path, split: str) -> list[Recording]:
    """The recordings of one split, from a folder such as `walks/` or `motion/`."""
    index = folder / "index.csv"
    if not index.is_file():
        raise InputError(f"{index} is missing; docs/training.md describes the data folder.")
    with index.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [Recording(folder / row["file"], row) for row in rows if row["split"] == split]
