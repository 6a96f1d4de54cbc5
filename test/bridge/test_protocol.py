import json
from contextlib import suppress

import pytest
from fake_phones import page_batch, push, times
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.bridge.protocol import Sensor, read_page, read_sensor_logger
from visinertial_ros.errors import InputError

JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.just(10**400) | st.text(),
    lambda inner: st.lists(inner, max_size=9) | st.dictionaries(st.sampled_from("xyz"), inner),
)


@pytest.mark.parametrize("read", [read_page, read_sensor_logger])
@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b"{}", b"[" * 10**6], ids=range(5))
def test_what_is_not_the_protocol_is_refused(read, body):
    with pytest.raises(InputError, match=r"This is not .* JSON"):
        read(body)


@pytest.mark.filterwarnings("error")
@given(JSON, JSON)
def test_any_value_is_either_read_as_rows_or_refused(one, other):
    ids = dict.fromkeys(["device", "session", "deviceId", "sessionId"], "a")
    entry = {"name": "gravity", "time": one, "values": dict.fromkeys("xyz", other)}
    body = json.dumps({**ids, "samples": [[one] * 4 + [other] * 5], "payload": [entry]}).encode()
    for read in (read_page, read_sensor_logger):
        with suppress(InputError):
            upload = read(body)
            assert not upload or all(rows.shape == (1, 4) for rows in upload.readings.values())


def test_readings_that_no_sensor_gives_are_dropped():
    message = json.loads(page_batch(times(0, 0.1)))
    message["samples"][0][0] = float("inf")
    message["samples"][1][1] = float("nan")
    message["samples"][2][2] = 1e30
    assert len(read_page(json.dumps(message).encode()).readings[Sensor.TOTAL]) == 2


@pytest.mark.parametrize("device", ["", "a" * 129, "a\nb", 7])
def test_an_id_is_short_text(device):
    with pytest.raises(InputError, match="an id must be"):
        read_page(page_batch(times(0, 0.1), device=device))


def test_pushes_without_motion_pass_at_first_and_are_then_explained():
    motion = ["accelerometer", "gravity", "gyroscope", "orientation"]
    assert read_sensor_logger(push(times(0, 1), without=motion)) is None
    with pytest.raises(InputError, match="Switch on Accelerometer"):
        read_sensor_logger(push(times(5, 6), without=motion))
