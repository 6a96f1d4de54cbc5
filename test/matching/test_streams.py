"""What runs frame by frame computes what training computed in one piece."""

import numpy as np
import pytest
import staging
import torch

from visinertial_ros.inertial.features import phone_features
from visinertial_ros.matching.evidence import person_keys, phone_keys
from visinertial_ros.matching.network import KERNEL
from visinertial_ros.matching.people_stream import PeopleStream
from visinertial_ros.matching.phone_stream import PhoneStream
from visinertial_ros.training.matcher_data import levelled_ticks
from visinertial_ros.vision.features import person_features, tick_measurements


@pytest.mark.parametrize("batch", [1, 37, 1000])
def test_phone(batch):
    imu = staging.stroller(8, np.random.default_rng(0)).imu
    stream = PhoneStream(staging.network().phone)
    for start in range(0, len(imu), batch):
        stream.add(imu[start : start + batch])
        stream.encode()
    features = phone_features(levelled_ticks(imu, range(1 - KERNEL, 150)))
    with torch.no_grad():
        whole = phone_keys(staging.network().phone(torch.from_numpy(features)[None])[0][0])
    heard, keys, _ = stream.window(range(150))
    assert heard.all()
    assert np.abs(keys - whole.numpy()).mean() < 0.02 * whole.abs().mean()


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_people(rate_hz):
    rng = np.random.default_rng(0)
    frames = staging.sightings(staging.staged([staging.stroller(6, rng)], rng), rng, rate_hz)
    stream = PeopleStream(staging.network().person)
    updates = [update for frame in frames if (update := stream.update(frame))]
    ticks = range(updates[0].new_ticks.start + 1 - KERNEL, updates[-1].new_ticks.stop)
    table, t = np.stack([frame.people for frame in frames[1:]]), np.array([f.t for f in frames])
    features = person_features(tick_measurements(table, t, frames[0].size, ticks))
    with torch.no_grad():
        whole = person_keys(staging.network().person(torch.from_numpy(features).swapaxes(0, 1))[0])
    keys = updates[-1].keys[:, 0]
    assert np.abs(keys - whole[0, -len(keys) :].numpy()).mean() < 0.02 * whole.abs().mean()
