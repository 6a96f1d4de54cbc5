"""What the page and Sensor Logger send, read into one form in seconds, m/s² and rad/s."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from visinertial_ros.errors import InputError

MAX_ID_LENGTH = 128
MAX_READING = 1000.0  # phones' sensors saturate at 32 g and 70 rad/s
PAGE_COLUMNS = 9  # ms; accelerationIncludingGravity x, y, z; rotationRate α, β, γ; tilt β, γ
SETTLING_PUSHES = 3  # the app's test push and a recording's first may hold no motion


class Sensor(Enum):
    TOTAL = auto()  # acceleration with gravity
    LINEAR = auto()  # acceleration without it
    GRAVITY = auto()
    GYROSCOPE = auto()
    UP = auto()  # the unit vector against gravity, from the phone's own attitude estimate


@dataclass(frozen=True)
class Hints:
    """What to tell the user of an app when a sensor is missing."""

    no_gravity: str
    no_attitude: str
    no_gyroscope: str


PAGE_HINTS = Hints(
    no_gravity="This browser gives no acceleration. Allow motion sensors for this site.",
    no_attitude="This browser does not say how the phone is tilted. Allow motion and "
    "orientation for this site.",
    no_gyroscope="",  # nothing that its user could change
)
SENSOR_LOGGER_HINTS = Hints(
    no_gravity="Switch on Accelerometer, Gravity, Gyroscope and Orientation, and record again.",
    no_attitude="The robot cannot tell which way is up. Switch on Orientation, record again, "
    "and hold the phone flat for a second.",
    no_gyroscope="Switch on Gyroscope and record again: the robot will find you sooner.",
)
SENSOR_LOGGER_NAMES = {
    "totalacceleration": Sensor.TOTAL,
    "accelerometer": Sensor.LINEAR,
    "gravity": Sensor.GRAVITY,
    "gyroscope": Sensor.GYROSCOPE,
}


@dataclass(frozen=True)
class Upload:
    """One request's readings.

    Attributes:
        device, session: The phone, and its tab or recording.
        readings: (N, 4) finite rows of t, x, y, z for each sensor that has any.
        sign: What makes the accelerations REP 145's, or None where the request does not say.
    """

    device: str
    session: str
    readings: dict[Sensor, np.ndarray]
    hints: Hints
    sign: int | None = None


def read_page(body: bytes) -> Upload:
    """A batch of the page's devicemotion events."""
    with _reading("the page's"):
        message = json.loads(body)
        rows = np.array(message["samples"], float).reshape(len(message["samples"]), PAGE_COLUMNS)
        t = rows[:, :1] / 1e3
        beta, gamma = np.radians(rows[:, 7:]).T
        up = [-np.cos(beta) * np.sin(gamma), np.sin(beta), np.cos(beta) * np.cos(gamma)]
        readings = {
            Sensor.TOTAL: np.hstack([t, rows[:, 1:4]]),
            # In a rotation rate, unlike in an orientation, α, β, γ are about x, y, z.
            Sensor.GYROSCOPE: np.hstack([t, np.radians(rows[:, 4:7])]),
            Sensor.UP: np.column_stack([t, *up]),
        }
        return Upload(_id(message["device"]), _id(message["session"]), _valid(readings), PAGE_HINTS)


def read_sensor_logger(body: bytes) -> Upload | None:
    """One of Sensor Logger's pushes; None for an early one that has no motion in it."""
    with _reading("Sensor Logger's"):
        message = json.loads(body)
        rows = defaultdict(list)
        for entry in message["payload"]:
            name, values = entry["name"], entry.get("values")
            if sensor := SENSOR_LOGGER_NAMES.get(name):
                rows[sensor].append((entry["time"], values["x"], values["y"], values["z"]))
            elif name == "orientation":
                # The app's versions and settings flip the quaternion's signs; z survives them all.
                up_z = 1 - 2 * np.square(np.array([values["qx"], values["qy"]], float)).sum()
                rows[Sensor.UP].append((entry["time"], 0, 0, up_z))
        readings = _valid({s: np.array(r, float) / [1e9, 1, 1, 1] for s, r in rows.items()})
        if readings:
            sign = 1 if Sensor.TOTAL in readings else None  # only Android has that sensor
            device, session = _id(message["deviceId"]), _id(message["sessionId"])
            return Upload(device, session, readings, SENSOR_LOGGER_HINTS, sign)
        if int(message.get("messageId", 0)) < SETTLING_PUSHES:
            return None
    raise InputError(SENSOR_LOGGER_HINTS.no_gravity)


@contextmanager
def _reading(whose: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # what is not finite is dropped afterwards
            yield
    except KeyError as error:
        raise InputError(f"This is not {whose} JSON: it has no {error}.") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"This is not {whose} JSON: {error!s:.80}.") from error


def _id(value: Any) -> str:
    if not (isinstance(value, str) and value.isprintable() and 0 < len(value) <= MAX_ID_LENGTH):
        raise ValueError(f"an id must be text of 1 to {MAX_ID_LENGTH} characters")
    return value


def _valid(readings: dict[Sensor, np.ndarray]) -> dict[Sensor, np.ndarray]:
    kept = {
        sensor: rows[np.isfinite(rows[:, 0]) & (np.abs(rows[:, 1:]) < MAX_READING).all(axis=1)]
        for sensor, rows in readings.items()
    }
    return {sensor: rows for sensor, rows in kept.items() if len(rows)}
