import csv
import io
import json
import zipfile

import numpy as np
import pytest
from fake_phones import EPOCH_S, page_batch, push, times, truth
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from visinertial_ros.bridge.assembly import Assembler
from visinertial_ros.bridge.protocol import (
    PAGE_HINTS,
    Sensor,
    Upload,
    read_page,
    read_sensor_logger,
)
from visinertial_ros.inertial.samples import ImuSamples

SIGNS = st.sampled_from([1, -1])


def assembled(uploads):
    assembler = Assembler()
    rows = np.vstack([assembler.push(upload).rows for upload in uploads])
    return ImuSamples.from_rows(rows[np.argsort(rows[:, 0])])


def assert_true_to_life(samples, tilt_deg=(30, -20)):
    expected = truth(samples.t - EPOCH_S, tilt_deg)
    np.testing.assert_allclose(samples.acc, expected.acc, atol=0.001)
    np.testing.assert_allclose(samples.gyro, expected.gyro, atol=0.01)


@given(SIGNS, st.tuples(st.integers(-180, 180), st.integers(-90, 90)))
def test_the_page_gives_rep_145_with_either_sign_however_the_phone_is_held(sign, tilt_deg):
    batches = np.split(times(0, 1), 10)
    samples = assembled(read_page(page_batch(t, sign=sign, tilt_deg=tilt_deg)) for t in batches)
    assert len(samples) >= 20
    assert_true_to_life(samples, tilt_deg)


@given(SIGNS, st.tuples(st.sampled_from([-170, -50, 0, 50, 140]), st.integers(-40, 40)))
def test_an_iphones_push_gives_rep_145_standardised_or_not(sign, tilt_deg):
    samples = assembled([read_sensor_logger(push(times(0, 1), sign=sign, tilt_deg=tilt_deg))])
    assert len(samples) == 50
    assert_true_to_life(samples, tilt_deg)


def test_androids_total_acceleration_needs_no_other_sensor_for_its_sign():
    body = push(times(0, 1), android=True, without=["orientation", "gravity", "accelerometer"])
    samples = assembled([read_sensor_logger(body)])
    assert len(samples) == 49
    assert_true_to_life(samples)


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 2, 1, 3], [1, 0, 3, 2]])
def test_no_sample_is_lost_at_the_seam_of_two_pushes(order):
    samples = assembled(read_sensor_logger(push(times(k, k + 1), android=True)) for k in order)
    np.testing.assert_allclose(samples.t - EPOCH_S, times(0, 4)[1:], atol=1e-6)
    assert_true_to_life(samples)


@pytest.mark.parametrize("unclear", [{"without": ["orientation"]}, {"tilt_deg": (90, 0)}])
def test_a_push_of_unknown_sign_gives_nothing(unclear):
    assert not len(assembled([read_sensor_logger(push(times(0, 2), sign=-1, **unclear))]))


def test_without_a_gyroscope_the_turn_rate_is_zero():
    samples = assembled([read_page(page_batch(times(0, 1), without=["rotation"]))])
    assert len(samples) == 50
    assert not samples.gyro.any()


def test_a_real_iphone_lying_face_up_reads_plus_one_g(shared_data):
    payload = []
    with zipfile.ZipFile(shared_data / "phone-exports/sensor_logger/ios.zip") as export:
        for name in ["Accelerometer", "Gravity", "Gyroscope", "Orientation"]:
            rows = list(csv.DictReader(io.StringIO(export.read(f"{name}.csv").decode())))[:100]
            payload += [
                {
                    "name": name.lower(),
                    "time": int(row["time"]),
                    "values": {key: float(value) for key, value in row.items()},
                }
                for row in rows
            ]
    body = json.dumps({"deviceId": "a", "sessionId": "1", "payload": payload}).encode()
    samples = assembled([read_sensor_logger(body)])
    assert len(samples) == 100
    assert samples.acc[:, 2].mean() == pytest.approx(9.81, abs=0.2)


def test_the_sign_is_never_wrong_on_real_walks(shared_data):
    with (shared_data / "walks/index.csv").open() as index:
        walks = [w for w in csv.DictReader(index) if w["split"] == "train" and "quat" in w["truth"]]
    t, random, waits_s = times(0, 5), np.random.default_rng(0), []
    for walk in walks:
        with np.load(shared_data / "walks" / walk["file"]) as arrays:
            acc, attitude = arrays["acc"], arrays["quat"]
        for rows in random.integers(len(acc) - len(t), size=(8, 1)) + np.arange(len(t)):
            if np.isfinite(attitude[rows]).all():
                up = Rotation.from_quat(attitude[rows]).inv().apply([0, 0, 1])
                sign, wait_s = first_sign(np.c_[t, -acc[rows]], np.c_[t, up])
                assert sign == -1, walk["file"]
                waits_s.append(wait_s)
    print(f"{len(waits_s)} starts, median {np.median(waits_s):.1f} s, worst {max(waits_s):.1f} s")
    assert np.median(waits_s) < 1


def first_sign(acc_rows, up_rows):
    """The sign found from the page's batches of 0.1 s, and how long that took."""
    assembler = Assembler()
    for end in range(5, len(acc_rows), 5):
        readings = {Sensor.TOTAL: acc_rows[end - 5 : end], Sensor.UP: up_rows[end - 5 : end]}
        assembler.push(Upload("a", "1", readings, PAGE_HINTS))
        if assembler.sign:
            break
    return assembler.sign, end / 50
