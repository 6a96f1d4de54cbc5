"""One stream of samples from the tables of a log or a phone export."""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.checks import has_gravity
from visinertial_ros.inertial.resampling import MAX_GAP_S
from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples
from visinertial_ros.recordings.imu_columns import UNITS, Meaning, header_score, meaning
from visinertial_ros.recordings.table_values import numbers, seconds
from visinertial_ros.recordings.tables import Table, open_tables

logger = logging.getLogger(__name__)

MAX_STAGGER_S = 2.0  # sensors start and stop up to 0.5 s apart in real exports
STALE_S = 60.0  # a first row of zeros this far before the next is left from an earlier run
WEARABLES = ("watch", "wrist", "headphone")  # Sensor Logger saves these beside the phone's
EXPECTED = "The header should be t,ax,ay,az,gx,gy,gz"


@dataclass(frozen=True, eq=False)
class Signal:
    """(N,) seconds and (N, 3) values in SI units, in the file's order."""

    t: np.ndarray
    xyz: np.ndarray

    @cached_property
    def finite(self) -> np.ndarray:
        return np.isfinite(self.t) & np.isfinite(self.xyz).all(axis=1)

    @cached_property
    def span_s(self) -> tuple[float, float]:
        return self.t[self.finite].min(), self.t[self.finite].max()

    def __getitem__(self, rows: slice | np.ndarray) -> "Signal":
        return Signal(self.t[rows], self.xyz[rows])

    def at(self, t: np.ndarray) -> np.ndarray:
        """Interpolated, and NaN within a gap."""
        if np.array_equal(t, self.t, equal_nan=True):
            return self.xyz
        known = self[np.argsort(self.t)[: np.count_nonzero(~np.isnan(self.t))]]
        values = np.column_stack([np.interp(t, known.t, axis) for axis in known.xyz.T])
        before = np.searchsorted(known.t, t, "right") - 1
        after = np.searchsorted(known.t, t)
        gap_s = known.t.take(after, mode="clip") - known.t.take(before, mode="clip")
        values[gap_s > MAX_GAP_S] = np.nan
        return values


@dataclass(frozen=True, eq=False)
class Sensor:
    """The columns of one table that make up a vector, by their place in its header."""

    table: Table
    axes: dict[int, Meaning]
    times: dict[int, Meaning]

    @property
    def meaning(self) -> Meaning:
        return next(iter(self.axes.values()))

    @property
    def names(self) -> str:
        return ", ".join(self.table.header[index] for index in self.axes)

    @property
    def label(self) -> str:
        """Wherever the app put the sensor's name: on the file, or on the columns."""
        return f"{PurePosixPath(self.table.name).name} {self.names}".lower()

    def read(self) -> Signal:
        by_axis = sorted(self.axes, key=lambda index: self.axes[index].axis)
        if [self.axes[index].axis for index in by_axis] != list("xyz"):
            missing = sorted(set("xyz") - {axis.axis for axis in self.axes.values()})
            lack = f"no {' or '.join(missing)} column" if missing else "repeated columns"
            raise InputError(f"the {self.meaning.quantity} has {lack}: there are {self.names}")
        t = self._seconds()
        values = [numbers(self.table.columns[index]) for index in by_axis]
        xyz = np.column_stack([column.to_numpy() for column in values])
        signal = Signal(t, xyz * [self._factor(index) for index in by_axis])
        # Empty rows, repeated headers and footers are not samples.
        signal = signal[~np.isnan(t) | np.any([v.is_not_null().to_numpy() for v in values], axis=0)]
        if not signal.finite.any():
            raise InputError(f"no row has numbers for the time and for {self.names}")
        stale = len(signal.t) > 1 and not signal.xyz[0].any() and np.ptp(signal.t[:2]) > STALE_S
        return signal[1:] if stale else signal

    def _seconds(self) -> np.ndarray:
        clocks = [index for index, time in self.times.items() if time.quantity == "time"]
        if not clocks:
            raise InputError(f"there is no time column beside {self.names}. {EXPECTED}")
        # Where sensors stand side by side, each follows its own time column.
        first = min(self.axes)
        index = min(clocks, key=lambda i: (self.times[i].rank, i > first, abs(i - first)))
        t = seconds(self.table.columns[index], UNITS["time"].get(self.times[index].unit))
        for fraction in self.times.keys() - clocks:
            t = t + seconds(self.table.columns[fraction], 1e-9)
        return t

    def _factor(self, index: int) -> float:
        units = UNITS[self.meaning.quantity]
        if self.axes[index].unit not in units:
            raise InputError(
                f"{self.table.header[index]!r} is taken for {self.meaning.quantity}, "
                "but its unit is not one of m/s^2, g, rad/s or deg/s that fits"
            )
        return units[self.axes[index].unit]


def samples_in(path: Path) -> ImuSamples:
    """At the accelerometer's times, with gravity if the file has it in any form."""
    with open_tables(path, header_score) as tables:
        sensors = _sensors(tables)
        if not sensors["acceleration"]:
            raise InputError(_without_acceleration(tables, sensors))
        acc = _acceleration(sensors, _metadata(path, tables))
        if not sensors["turn rate"]:
            _point_to_gyroscope(path, sensors)
            return ImuSamples(acc.t, acc.xyz, np.zeros_like(acc.xyz))
        acc, gyro = _own_readings(acc, sensors["turn rate"][0].read())
        acc = _covered(acc, gyro, "gyroscope")
        return ImuSamples(acc.t, acc.xyz, gyro.at(acc.t))


def _sensors(tables: list[Table]) -> dict[str, list[Sensor]]:
    """By quantity, the most useful first."""
    found: dict[int, Sensor] = {}
    for table in tables:
        if len(tables) > 1 and PurePosixPath(table.name).name.lower().startswith(WEARABLES):
            continue
        meanings = {i: m for i, name in enumerate(table.header) if (m := meaning(name, table.name))}
        times = {index: m for index, m in meanings.items() if not m.axis}
        for rank in {m.rank for m in meanings.values() if m.axis}:
            if rank in found:
                raise InputError(
                    f"{found[rank].table.name} and {table.name} hold the same sensor: "
                    "give one recording"
                )
            found[rank] = Sensor(
                table, {i: m for i, m in meanings.items() if m.rank == rank}, times
            )
    sensors = defaultdict(list)
    for _, sensor in sorted(found.items()):
        sensors[sensor.meaning.quantity].append(sensor)
    return sensors


def _without_acceleration(tables: list[Table], sensors: dict[str, list[Sensor]]) -> str:
    if others := [quantity for quantity, found in sensors.items() if found]:
        return f"it has {' and '.join(others)} but no acceleration: record the accelerometer too"
    if not tables:
        return "it is empty"
    table = max(tables, key=lambda table: header_score(table.header))
    return (
        f"no acceleration columns are among {', '.join(table.header)[:200]!r}. {EXPECTED}; "
        "plain x, y, z need a file named after their sensor, such as Accelerometer.csv"
    )


def _acceleration(sensors: dict[str, list[Sensor]], metadata: dict[str, str]) -> Signal:
    without_gravity = []
    for sensor in sensors["acceleration"]:
        acc = sensor.read()
        if sensors["gravity"] and "uncalibrated" not in sensor.label:
            acc = _with_gravity(acc, sensors["gravity"][0].read())
        acc = replace(acc, xyz=acc.xyz * _ios_factor(sensor, acc, metadata))
        if has_gravity(acc.xyz[acc.finite]):
            return acc
        without_gravity.append(acc)
    return without_gravity[0]


def _with_gravity(acc: Signal, gravity: Signal) -> Signal:
    """Names do not say whether gravity is in it: ROS's "linear acceleration" includes it."""
    acc = _covered(acc, gravity, "gravity sensor")
    g = gravity.at(acc.t)
    included = np.nansum(acc.xyz * g) > np.nansum(g * g) / 2
    return acc if included else Signal(acc.t, acc.xyz + g)


def _ios_factor(sensor: Sensor, acc: Signal, metadata: dict[str, str]) -> float:
    """Sensor Logger keeps the sign of iOS, and raw values in g, unless told to standardise."""
    header = [name.lower() for name in sensor.table.header]
    if "seconds_elapsed" not in header or "total" in sensor.label:  # only Android has a total
        return 1.0
    if "uncalibrated" in sensor.label and not has_gravity(acc.xyz[acc.finite]):
        return -GRAVITY_MPS2
    if "platform" in metadata:
        standardised = metadata.get("standardisation") == "true"
        return -1.0 if metadata["platform"] == "ios" and not standardised else 1.0
    if "uncalibrated" in sensor.label or "accelerometer" not in sensor.label:
        return 1.0
    raise InputError(
        "Sensor Logger's Metadata.csv is missing, and only that tells the sign of acceleration, "
        "which differs between iOS and Android: give the whole export"
    )


def _metadata(path: Path, tables: list[Table]) -> dict[str, str]:
    for table in tables:
        if PurePosixPath(table.name).stem.lower() == "metadata":
            cells = zip(table.header, table.columns, strict=True)
            return {name.lower(): str(c.drop_nulls().first()).lower() for name, c in cells}
    beside = path.with_name("Metadata.csv") if path.suffix == ".csv" else path
    if beside == path or not beside.is_file():
        return {}
    with open_tables(beside, header_score) as tables:
        return _metadata(beside, tables)


def _point_to_gyroscope(path: Path, sensors: dict[str, list[Sensor]]) -> None:
    """Having no gyroscope is allowed, so one that was overlooked would go unnoticed."""
    table = sensors["acceleration"][0].table
    unknown = [name for name in table.header if name and not meaning(name, table.name)]
    if path.suffix == ".csv" and path.with_name("Gyroscope.csv").is_file():
        logger.warning("%s has no gyroscope; give its folder to use Gyroscope.csv too.", path)
    elif len(unknown) >= 3:
        logger.warning("%s has no gx, gy, gz; these were ignored: %s.", path, ", ".join(unknown))


def _own_readings(acc: Signal, gyro: Signal) -> tuple[Signal, Signal]:
    """Some apps write a row for each reading of any sensor, with the others repeated or blank."""
    if len(acc.t) != len(gyro.t) or not np.array_equal(acc.t, gyro.t, equal_nan=True):
        return acc, gyro
    new_acc, new_gyro = (
        signal.finite & (np.diff(signal.xyz, axis=0, prepend=0) != 0).any(axis=1)
        for signal in (acc, gyro)
    )
    rarer = min(new_acc.mean(), new_gyro.mean())
    if rarer > 0.05 and (new_acc & new_gyro).mean() < rarer / 20:
        return acc[new_acc], gyro[new_gyro]
    return acc, gyro


def _covered(acc: Signal, other: Signal, name: str) -> Signal:
    """The part of the acceleration during which the other sensor ran too."""
    if np.array_equal(acc.t, other.t, equal_nan=True):
        return acc
    (start, end), (other_start, other_end) = acc.span_s, other.span_s
    common_s = min(end, other_end) - max(start, other_start)
    if common_s <= 0 or common_s < end - start - MAX_STAGGER_S:
        raise InputError(
            f"the {name} covers only {max(common_s, 0):.1f} s of the accelerometer's "
            f"{end - start:.1f} s. Export them together again, or give the accelerometer alone"
        )
    return acc[~((acc.t < other_start) | (acc.t > other_end))]
