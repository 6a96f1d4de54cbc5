import time
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from fake_phones import request

from visinertial_ros.bridge.certificate import self_signed
from visinertial_ros.bridge.phones import Phones
from visinertial_ros.bridge.server import BridgeServer
from visinertial_ros.bridge.settings import BridgeSettings


class Bridge:
    """A real server on loopback, and the batches that it has published."""

    def __init__(self, **changes):
        self.settings = BridgeSettings(
            **{"host": "127.0.0.1", "port": 0, "sensor_logger_port": 0, **changes}
        )
        self.batches = []
        self.phones = Phones(self.settings, self.batches.append, time.time)
        self.server = BridgeServer(self.settings, self.phones)
        self.invitation = self.server.invitation
        self.origin, self.token = self.invitation.page_url.split("/#")

    def request(self, path, body=None, token=None):
        token = self.token if token is None else token
        return request(self.origin + path, body, token=token, certificate=self_signed("127.0.0.1"))

    def go_offline(self):
        if self.server:
            self.server.close()
        self.server = None

    def come_back(self):
        same = replace(self.settings, port=urlsplit(self.origin).port, token=self.token)
        self.server = BridgeServer(same, self.phones)


@pytest.fixture(autouse=True)
def state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def start_bridge():
    started = []

    def start(**changes):
        started.append(Bridge(**changes))
        return started[-1]

    yield start
    for bridge in started:
        bridge.go_offline()
