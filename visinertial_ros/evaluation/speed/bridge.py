"""The `phone_bridge` process on loopback, posted to as its page posts."""

import json
import re
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPSConnection

import numpy as np

from visinertial_ros.bridge.certificate import self_signed
from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.speed.processes import own_namespace, started
from visinertial_ros.evaluation.tables import markdown
from visinertial_ros.inertial.samples import GRAVITY_MPS2

HEADER = ("Phones", "Ready, s", "Reply: median, ms", "95th percentile, ms", "Cores", "Memory, MB")
LOOPBACK = "127.0.0.1"
BATCH_S, BATCH_SAMPLES = 0.1, 6  # browsers give 60 Hz


def bridge_table(seconds: float) -> str:
    return markdown(HEADER, [_row(phones, seconds) for phones in (1, 10)])


def _row(phones: int, seconds: float) -> list[object]:
    names, began_s = [f"phone{number}" for number in range(phones)], time.monotonic()
    parameters = {"host": LOOPBACK, "port": 0, "phones": names}
    with started("phone_bridge", own_namespace(), parameters) as process:
        links = (re.search(rb"open https://\S+:(\d+)/#(\w+)", line) for line in process.stdout)
        if not (link := next(filter(None, links), None)):
            raise InputError("phone_bridge did not come up; see its messages above.")
        ready_s, cpu_s = time.monotonic() - began_s, sum(process.cpu_times()[:2])
        with ThreadPoolExecutor(phones) as threads:
            post = partial(_post, int(link[1]), link[2].decode(), seconds)
            replies_ms = np.concatenate(list(threads.map(post, names)))
        cores = (sum(process.cpu_times()[:2]) - cpu_s) / seconds
        megabytes = process.memory_info().rss // 10**6
    return [phones, ready_s, *np.percentile(replies_ms, [50, 95]), f"{cores:.2f}", megabytes]


def _post(port: int, token: str, seconds: float, device: str) -> list[float]:
    """A phone that lies face up. Returns how long each reply took, in ms."""
    tls, replies_ms = ssl.create_default_context(cafile=self_signed(LOOPBACK)), []
    with closing(HTTPSConnection(LOOPBACK, port, context=tls)) as connection:
        for due_s in time.time() + np.arange(0, seconds, BATCH_S):
            time.sleep(max(due_s - time.time(), 0))
            stamps_s = due_s + (np.arange(BATCH_SAMPLES) / BATCH_SAMPLES - 1) * BATCH_S
            samples = [[1000 * t, 0, 0, GRAVITY_MPS2, 0, 0, 1, 0, 0] for t in stamps_s.tolist()]
            body = json.dumps({"device": device, "session": "1", "samples": samples})
            sent_s = time.perf_counter()
            connection.request("POST", "/samples", body, {"Authorization": f"Bearer {token}"})
            reply = connection.getresponse()
            text = reply.read().decode()
            if reply.status != 200:
                raise InputError(f"phone_bridge refused a batch: {text}")
            replies_ms.append(1000 * (time.perf_counter() - sent_s))
    return replies_ms
