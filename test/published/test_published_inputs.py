import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from visinertial_ros.evaluation.matching.ablations import VARIANTS
from visinertial_ros.inertial.samples import GRAVITY_MPS2, ImuSamples
from visinertial_ros.published.inputs import (
    BOX,
    COLUMNS,
    FLOW,
    POSE,
    PRESENT,
    PhoneHistory,
    on_ticks,
    superpixel_rows,
)
from visinertial_ros.published.network import PublishedNetwork
from visinertial_ros.training.baselines.triplets import MARGIN, triplet_loss
from visinertial_ros.vision.detections import SHOULDERS
from visinertial_ros.vision.sightings import SIGHTING


def test_shoulders_are_measured_from_the_centre_of_the_box():
    people = np.zeros(1, SIGHTING)
    people["box"] = 100, 100, 200, 400
    people["keypoints"][0, SHOULDERS] = (180, 150, 0.9), (120, 150, 0.1)
    seen, hidden = superpixel_rows(people, np.array([[[10, -20], [np.nan, np.nan]]]), 1000)[0]
    assert seen == pytest.approx([1, 0.01, -0.02, 0.03, -0.1, 0, 0, 0.1, 0.3])
    assert not hidden.any()


@given(st.floats(10, 60))
def test_ticks_do_not_depend_on_the_frame_rate(rate_hz):
    t = np.arange(0, 1.2, 1 / rate_hz)
    rows = np.ones((len(t) - 1, COLUMNS), "f4")
    rows[:, FLOW.start] = np.diff(t**2) * rate_hz
    ticks = on_ticks(rows, t, range(-2, 20))
    assert ticks[:, PRESENT] == pytest.approx([0, 0] + [1] * 20, abs=1e-5)
    assert ticks[:, FLOW.start].sum() / 20 == pytest.approx(1, abs=0.003)


@given(st.integers(0, 99), st.sampled_from([25, 100, 400]), st.booleans())
def test_a_phone_gives_linear_acceleration_in_its_own_axes(seed, rate_hz, with_gravity):
    t = np.arange(0, 8, 1 / rate_hz)
    up = Rotation.from_quat(np.random.default_rng(seed).normal(size=4)).apply([0, 0, 1])
    acc = np.outer(2 * np.sin(2 * np.pi * t) + with_gravity * GRAVITY_MPS2, up)
    rows = PhoneHistory(ImuSamples(t, acc, 0 * acc)).window(range(100, 140))
    expected = np.outer(2 * np.sin(2 * np.pi * (np.arange(80) + 0.5) / 40), up)
    assert rows[:, :3] == pytest.approx(expected, abs=0.05)


def test_samples_from_before_a_clock_went_back_are_not_heard():
    t = np.arange(0, 10, 0.02)
    samples = ImuSamples(t, np.ones((len(t), 3)), np.ones((len(t), 3)))
    history = PhoneHistory(samples)
    assert history.heard(range(100, 150)).all()
    history.add(samples[:100])
    assert history.heard(range(30)).all() and not history.heard(range(100, 150)).any()
    assert not history.window(range(100, 150)).any()


@pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
def test_a_variant_is_blind_to_what_it_leaves_out_and_only_that(variant):
    network, rows = PublishedNetwork(variant), np.ones((1, 5, COLUMNS), "f4")
    for columns, used in ((FLOW, True), (POSE, variant.pose), (BOX, variant.box)):
        changed = rows.copy()
        changed[..., columns] = 0.01
        assert torch.equal(network.superpixels(rows), network.superpixels(changed)) != used


def test_the_loss_ends_where_every_stranger_is_a_margin_further():
    strangers = 1 - torch.eye(4)
    assert triplet_loss(1 + 1.01 * MARGIN * strangers, 2) == 0
    assert triplet_loss(1 - strangers, 2) == pytest.approx(1 + MARGIN)
