"""A swinging phone with a known attitude, and what the page and Sensor Logger send about it."""

import json
import ssl
import urllib.error
import urllib.request

import numpy as np
from scipy.spatial.transform import Rotation

from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples

EPOCH_S = 1.7e9


def attitude(t, tilt_deg=(30, -20)):
    """Phone to world, from the angles that a browser reports."""
    swing = 12 * np.sin(2 * np.pi * t)
    angles = np.column_stack([40 * t, tilt_deg[0] + swing, tilt_deg[1] + swing / 2])
    return Rotation.from_euler("ZXY", angles, degrees=True)


def gravity(t, tilt_deg=(30, -20)):
    return attitude(t, tilt_deg).inv().apply([0, 0, GRAVITY_MPS2])


def truth(t, tilt_deg=(30, -20)):
    """What REP 145 asks for."""
    bob = 1 + 0.25 * np.sin(4 * np.pi * t)[:, None]
    turn = attitude(t - 1e-4, tilt_deg).inv() * attitude(t + 1e-4, tilt_deg)
    return ImuSamples(t, gravity(t, tilt_deg) * bob, turn.as_rotvec() / 2e-4)


def times(start_s, end_s, rate_hz=50):
    return np.arange(round(start_s * rate_hz), round(end_s * rate_hz)) / rate_hz


def page_batch(t, *, sign=1, tilt_deg=(30, -20), device="a", session="1", without=()):
    samples = truth(t, tilt_deg)
    columns = {
        "time": (EPOCH_S + t[:, None]) * 1e3,
        "acceleration": sign * samples.acc,
        "rotation": np.degrees(samples.gyro),
        "tilt": attitude(t, tilt_deg).as_euler("ZXY", degrees=True)[:, 1:],
    }
    rows = np.hstack([np.full(c.shape, None) if n in without else c for n, c in columns.items()])
    return json.dumps({"device": device, "session": session, "samples": rows.tolist()}).encode()


def push(t, *, android=False, sign=1, tilt_deg=(30, -20), device="a", session="1", without=()):
    """On Android, each sensor has its own times."""
    g, gyro_t = gravity(t, tilt_deg), t + 0.007 * android
    sensors = {
        "accelerometer": (t, sign * (truth(t, tilt_deg).acc - g), "xyz"),
        "gravity": (t, sign * g, "xyz"),
        "gyroscope": (gyro_t, truth(gyro_t, tilt_deg).gyro, "xyz"),
        "orientation": (t, attitude(t, tilt_deg).as_quat(), ["qx", "qy", "qz", "qw"]),
        "battery": (t[:1], np.ones((1, 1)), ["batteryLevel"]),
    }
    if android:
        sensors["totalacceleration"] = (t, truth(t, tilt_deg).acc, "xyz")
    payload = [
        {
            "name": name,
            "time": round(EPOCH_S * 1e9) + round(at * 1e9),
            "values": dict(zip(keys, row, strict=True)),
        }
        for name, (stamps, values, keys) in sensors.items()
        if name not in without
        for at, row in zip(stamps, values.tolist(), strict=True)
    ]
    message = {"messageId": int(t[0]), "sessionId": session, "deviceId": device, "payload": payload}
    return json.dumps(message).encode()


def request(url, body=None, *, token="", certificate=None):
    """The reply's status and text. A GET without a body; HTTPS is checked against `certificate`."""
    tls = ssl.create_default_context(cafile=certificate) if certificate else None
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    )
    asked = urllib.request.Request(url, body, {"Authorization": f"Bearer {token}"})
    try:
        with opener.open(asked, timeout=30) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()
