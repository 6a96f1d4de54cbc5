"""What the odometry and displacement commands leave on disk: tables and plots."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_tum(path: Path, t: np.ndarray, xy_m: np.ndarray, heading_rad: np.ndarray) -> None:
    """A level trajectory as rows of t, x, y, z, qx, qy, qz, qw."""
    rows = [t, xy_m, np.zeros((len(t), 3)), np.sin(heading_rad / 2), np.cos(heading_rad / 2)]
    np.savetxt(path, np.column_stack(rows), fmt="%.6f")


def write_displacement(path: Path, rows: np.ndarray) -> None:
    np.savetxt(path, rows, fmt="%.6f", delimiter=",", header="t,x,y,z", comments="")


def plot_walk(path: Path, t: np.ndarray, distance_m: np.ndarray, xy_m: np.ndarray | None) -> None:
    """Distance against time and, if there is one, the track from above."""
    figure = _figure()
    panels = figure.subplots(1, 1 if xy_m is None else 2, squeeze=False)[0]
    panels[0].plot(_elapsed_s(t), distance_m)
    panels[0].set(xlabel="time (s)", ylabel="distance (m)", title=f"{distance_m[-1]:.1f} m walked")
    if xy_m is not None:
        panels[1].plot(*xy_m.T)
        panels[1].plot(*xy_m[0], "o", label="start")
        panels[1].plot(*xy_m[-1], "s", label="end")
        panels[1].set(xlabel="x (m)", ylabel="y (m)", aspect="equal", adjustable="datalim")
        panels[1].legend(loc="upper right")
    figure.savefig(path)


def plot_displacement(path: Path, rows: np.ndarray, method: str) -> None:
    figure = _figure()
    panel = figure.subplots()
    panel.plot(_elapsed_s(rows[:, 0]), rows[:, 1:], label=["x", "y", "z"])
    panel.set(xlabel="time (s)", ylabel="displacement (m)", title=f"Method: {method}")
    panel.legend(loc="upper right")
    figure.savefig(path)


def _figure() -> "Figure":
    from matplotlib.figure import Figure  # a third of a second that only plotting should cost

    figure = Figure(figsize=(10, 4.5))
    figure.subplots_adjust(left=0.08, right=0.97, bottom=0.12, top=0.92, wspace=0.25)
    return figure


def _elapsed_s(t: np.ndarray) -> np.ndarray:
    """Time that runs on when the clock jumps back."""
    return np.cumsum(np.diff(t, prepend=t[0]).clip(min=0))
