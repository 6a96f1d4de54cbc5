import json
import re
import socket
from contextlib import ExitStack
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import urlsplit

import cv2
import numpy as np
import psutil
import pytest
from fake_phones import page_batch, push, request, times

from visinertial_ros.bridge import certificate
from visinertial_ros.bridge.invitation import own_addresses
from visinertial_ros.bridge.routes import MAX_BODY_BYTES
from visinertial_ros.bridge.server import MAX_CONNECTIONS
from visinertial_ros.errors import InputError

SECOND = times(0, 1)


def test_only_the_random_token_lets_samples_in(start_bridge):
    bridge, other = start_bridge(), start_bridge()
    for wrong in ("", other.token, "é"):
        assert bridge.request("/samples", page_batch(SECOND), token=wrong)[0] == 403
    assert bridge.request(f"/push/{bridge.token}", push(SECOND))[0] == 499
    assert not bridge.batches
    assert "out of date" in bridge.server.routes.recent_refusal
    status, text = bridge.request("/samples", page_batch(SECOND))
    assert (status, json.loads(text)["phone"]) == (200, "phone")
    assert len(bridge.batches[0].samples) == 50


def test_the_page_is_refused_with_a_status_for_each_cause(start_bridge):
    bridge = start_bridge(max_rate_hz=100.0)
    assert bridge.request("/samples", b"nonsense")[0] == 400
    assert bridge.request("/samples", b" " * (MAX_BODY_BYTES + 1))[0] == 413
    assert bridge.request("/samples", page_batch(times(0, 11, 100)))[0] == 429
    assert bridge.request("/samples", page_batch(SECOND, device="b"))[0] == 409
    assert not bridge.batches


def test_there_is_no_plain_http_unless_asked_for(start_bridge):
    before = set(psutil.Process().net_connections("tcp"))
    bridge = start_bridge()
    opened = set(psutil.Process().net_connections("tcp")) - before
    assert [each.laddr.port for each in opened] == [urlsplit(bridge.origin).port]
    assert bridge.invitation.push_url == ""


def test_the_plain_port_takes_only_pushes_and_has_its_own_token(start_bridge):
    bridge = start_bridge(sensor_logger_http=True)
    plain, push_token = bridge.invitation.push_url.split("/push/")
    assert request(plain + "/")[0] == 404
    assert request(plain + "/samples", page_batch(SECOND), token=bridge.token)[0] == 404
    assert bridge.request("/samples", page_batch(SECOND), token=push_token)[0] == 403
    assert request(bridge.invitation.push_url, push(SECOND, sign=-1)) == (200, "OK")
    assert bridge.batches[0].samples.acc[:, 2].min() > 0
    status, text = request(bridge.invitation.push_url, push(SECOND, device="b"))
    assert status == 499
    assert "busy with another phone" in text


def test_sensor_logger_is_told_what_to_switch_on(start_bridge, monkeypatch):
    monkeypatch.setattr("visinertial_ros.bridge.session.SETTLING_S", 0)
    bridge = start_bridge(sensor_logger_http=True)
    status, text = request(bridge.invitation.push_url, push(SECOND, without=["orientation"]))
    assert status == 499
    assert "Switch on Orientation" in text
    assert not bridge.batches


def test_with_the_users_certificate_the_push_is_encrypted(start_bridge):
    pem = certificate.self_signed("127.0.0.1")
    url = start_bridge(certificate_file=str(pem), key_file=str(pem)).invitation.push_url
    assert url.startswith("https://")
    assert request(url, push(SECOND), certificate=pem) == (200, "OK")


def test_idle_connections_lock_nobody_out_and_garbage_is_not_logged(start_bridge, caplog):
    url = start_bridge(sensor_logger_http=True).invitation.push_url

    def connect():
        return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30)

    with ExitStack() as stack:
        idle = [stack.enter_context(connect()) for _ in range(MAX_CONNECTIONS + 10)]
        idle[-1].sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
        assert b"400" in idle[-1].recv(100)
        assert request(url, push(SECOND))[0] == 200
        assert idle[0].recv(1) == b""
    assert not caplog.records


def test_a_port_in_use_and_a_bad_certificate_are_named(start_bridge, tmp_path):
    port = urlsplit(start_bridge().origin).port
    with pytest.raises(InputError, match=r"already in use\. Set another sensor_logger_port"):
        start_bridge(sensor_logger_http=True, sensor_logger_port=port)
    with pytest.raises(InputError, match=r"missing\.pem"):
        start_bridge(certificate_file=str(tmp_path / "missing.pem"))


def test_the_certificate_is_private_and_kept_until_it_runs_out(monkeypatch):
    path = certificate.self_signed("robot.local")
    first = certificate.fingerprint(path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert certificate.fingerprint(certificate.self_signed("robot.local")) == first
    monkeypatch.setattr(certificate, "MARGIN", timedelta(days=396))
    assert certificate.fingerprint(certificate.self_signed("robot.local")) != first


def test_the_printed_code_scans_as_the_link(start_bridge):
    invitation = start_bridge().invitation
    lines = re.findall(r"\x1b\[97;40m(.*)\x1b", invitation.as_text())
    light = [[c in half for c in line] for line in lines for half in ("█▀", "█▄")]
    picture = np.kron(np.array(light, np.uint8) * 255, np.ones((8, 8), np.uint8))
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == invitation.page_url


def test_wifi_comes_first_among_the_robots_addresses(monkeypatch):
    networks = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "eth0": "10.0.0.2",
        "eth1": "10.1.0.2",
        "wlan0": "192.168.1.5",
    }
    addresses = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address)]
        for name, address in networks.items()
    }
    links = {name: SimpleNamespace(isup=name != "eth1") for name in networks}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: links)
    assert own_addresses("0.0.0.0") == ["192.168.1.5", "10.0.0.2"]
