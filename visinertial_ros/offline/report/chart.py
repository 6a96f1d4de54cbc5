"""The geometry of an SVG chart. A plotting library takes longer to import than a short run."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Axis:
    """Maps the values from `low` to `high` onto the pixels from `start` to `end`."""

    label: str
    low: float
    high: float
    start: float
    end: float

    def __call__(self, values: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(values), [self.low, self.high], [self.start, self.end]).round(1)

    def ticks(self, spacing_px: float) -> list[tuple[float, str]]:
        """Pixels and labels of round values, at least `spacing_px` apart."""
        least = (self.high - self.low) * spacing_px / abs(self.end - self.start)
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
        return [(float(self(count * step)), f"{count * step:g}") for count in counts]


@dataclass(frozen=True)
class Line:
    """An SVG path, the CSS class that colours it, and a name to write at (x, y)."""

    path: str
    style: str
    name: str
    x: float
    y: float


class Chart:
    """Each axis is given as its label, lowest and highest value."""

    LEFT, RIGHT, TOP, BOTTOM = 56, 16, 18, 40  # margins in pixels

    def __init__(
        self, x: tuple[str, float, float], y: tuple[str, float, float], size: tuple[int, int]
    ) -> None:
        self.width, self.height = size[0] + self.LEFT + self.RIGHT, size[1] + self.TOP + self.BOTTOM
        self.x = Axis(*x, self.LEFT, self.LEFT + size[0])
        self.y = Axis(*y, self.TOP + size[1], self.TOP)
        self.lines: list[Line] = []
        self.bands: list[tuple[float, float, str]] = []

    def line(self, x: ArrayLike, y: ArrayLike, style: str, name: str = "") -> None:
        """NaN breaks the line. The name goes at its highest point."""
        points = np.column_stack([self.x(x), self.y(y)])
        drawn = np.flatnonzero(np.isfinite(points).all(axis=1))
        if len(drawn):
            runs = np.split(points[drawn], np.flatnonzero(np.diff(drawn) > 1) + 1)
            path = "".join(
                "M" + " ".join(f"{x:g},{y:g}" for x, y in run.tolist()) + "h0" for run in runs
            )
            top = points[drawn[points[drawn, 1].argmin()]]
            self.lines.append(Line(path, style, name, *top.tolist()))

    def band(self, start: float, end: float, style: str) -> None:
        """Shade the chart's whole height between two values of x."""
        left, right = self.x([start, end]).tolist()
        self.bands.append((left, round(right - left, 1), style))
