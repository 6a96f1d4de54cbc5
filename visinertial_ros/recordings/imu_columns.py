"""What the columns of an IMU log mean, whichever app wrote it."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import PurePosixPath

from visinertial_ros.inertial.samples import GRAVITY_MPS2

# Names are matched in lower case without punctuation: "Gyroscope x" is "gyroscopex".
_ACC = "acc(?:el(?:eration|erometer)?)?"
_GYRO = "gyr(?:o(?:scope)?)?"
# Name, quantity, and the unit if none is given. Of two names for a quantity the first is used.
MEANINGS = (
    ("t|time", "time", ""),
    ("(?:header)?(?:time)?stamp|(?:date|unix|epoch|system|logging|sample|utc)time", "time", ""),
    ("(?:seconds|time)?elapsed(?:time)?|relativetime", "time", ""),
    ("(?:header)?(?:stamp)?sec(?:s|onds)?", "time", "s"),
    ("millis|ms", "time", "ms"),
    ("(?:header)?(?:stamp)?n(?:ano)?secs?", "time fraction", "ns"),
    (f"total{_ACC}|{_ACC}(?:includinggravity|withg(?:ravity)?)", "acceleration", "ms2"),
    ("gf|gforce", "acceleration", "g"),
    (f"a|{_ACC}|accelerometeracceleration|arss", "acceleration", "ms2"),
    (f"lin(?:ear)?{_ACC}|{_ACC}withoutg(?:ravity)?", "acceleration", "ms2"),
    (f"{_ACC}uncalibrated", "acceleration", "ms2"),
    ("grav(?:ity)?", "gravity", "ms2"),
    (f"{_GYRO}|gyrorotation|ang(?:ular)?(?:vel(?:ocity)?|rate)|omega|wrss", "turn rate", "rads"),
    ("g|w|(?:gyroscope)?rotationrate", "turn rate", "rads"),
    (f"{_GYRO}uncalibrated", "turn rate", "rads"),
)
_ACCELERATION_UNITS = {
    **dict.fromkeys(("ms2", "mss", "mps2", "msec2", "ms"), 1.0),
    **dict.fromkeys(("g", "gs"), GRAVITY_MPS2),
    "mg": GRAVITY_MPS2 / 1000,
    "cms2": 0.01,
    "fts2": 0.3048,
}
_TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
    "min": 60.0,
}
# The factor from each unit to seconds, m/s² or rad/s.
UNITS = {
    "time": _TIME_UNITS,
    "time fraction": _TIME_UNITS,
    "acceleration": _ACCELERATION_UNITS,
    "gravity": _ACCELERATION_UNITS,
    "turn rate": {
        **dict.fromkeys(("rads", "rads1", "radsec", "radps", "radianss"), 1.0),
        **dict.fromkeys(("degs", "degs1", "degsec", "degps", "dps", "degreess"), math.pi / 180),
    },
}
_PREFIX = "(?:field|imu|phone|raw)?"
_PATTERNS = [
    re.compile(
        f"{_PREFIX}(?:{name})(?P<unit>{'|'.join(UNITS[quantity])})?"
        if quantity.startswith("time")
        else f"{_PREFIX}(?:(?:{name})(?P<axis>[xyz])|(?P<first>[xyz])(?:{name}))(?:axis)?"
        f"(?P<unit>{'|'.join(UNITS[quantity])})?"
    )
    for name, quantity, _ in MEANINGS
]
_UNIT_IN_BRACKETS = re.compile(r"[(\[](.*)[)\]]\s*$")
_BARE_AXIS = re.compile(f"{_PREFIX}(?:rotation)?([xyz])(?:axis)?")


@dataclass(frozen=True)
class Meaning:
    """What one column holds.

    Attributes:
        rank: the row of MEANINGS.
        axis: "x", "y" or "z", and "" for time.
        unit: a key of UNITS[quantity] if it is known; "" for time in no stated unit.
    """

    quantity: str
    rank: int
    axis: str
    unit: str


def meaning(column: str, table: str = "") -> Meaning | None:
    """A column named only by its axis is understood from its table's name, or from its unit."""
    name, unit = _name_and_unit(column)
    if not (bare := _BARE_AXIS.fullmatch(name)):
        return _match(name, unit)
    if sensor := _sensor_in(table):
        return _match(sensor + bare[1], unit)
    if unit in UNITS["turn rate"]:
        return _match("gyro" + bare[1], unit)
    return _match("acc" + bare[1], unit) if unit in ("ms2", "g") else None


def header_score(cells: Sequence[str]) -> int:
    """How many different cells are names of columns that matter here."""
    names = {_name_and_unit(cell) for cell in cells}
    return sum(
        bool(name == "platform" or _BARE_AXIS.fullmatch(name) or _match(name, unit))
        for name, unit in names
    )


def _sensor_in(table: str) -> str | None:
    """The longest run of words in a name, such as "walk2_Gyroscope (1).csv", that is a sensor."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", PurePosixPath(table).name)[:10]
    runs = ("".join(words[i:j]).lower() for i, j in combinations(range(len(words) + 1), 2))
    sensors = [run for run in runs if len(run) > 2 and _match(run + "x", "")]
    return max(sensors, key=len, default=None)


def _match(name: str, unit: str) -> Meaning | None:
    for rank, pattern in enumerate(_PATTERNS):
        if found := pattern.fullmatch(name):
            _, quantity, usual_unit = MEANINGS[rank]
            parts = found.groupdict()
            axis = parts.get("axis") or parts.get("first") or ""
            return Meaning(quantity, rank, axis, unit or parts["unit"] or usual_unit)
    return None


def _name_and_unit(column: str) -> tuple[str, str]:
    column = column[:100]
    if found := _UNIT_IN_BRACKETS.search(column):
        return _squashed(column[: found.start()]), _squashed(found[1])
    return _squashed(column), ""


def _squashed(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text.replace("°", "deg")).lower().replace("μ", "u")
    return re.sub("[^a-z0-9]", "", plain)
