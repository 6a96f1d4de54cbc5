import numpy as np
import staging
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from visinertial_ros.inertial.features import SCALARS, is_still, phone_features
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.simulation import phone, procedural
from visinertial_ros.training.matcher_data import levelled_ticks

TICKS = range(110)
WALK = staging.stroller(6, np.random.default_rng(0)).imu


def features(imu):
    return phone_features(levelled_ticks(imu, TICKS))[:, :SCALARS]


@given(st.integers(0, 2**32 - 1))
def test_it_does_not_matter_how_the_phone_is_held(seed):
    grip = Rotation.from_quat(np.random.default_rng(seed).normal(size=4))
    held = ImuSamples(WALK.t, grip.apply(WALK.acc), grip.apply(WALK.gyro))
    assert np.abs(features(held) - features(WALK)).mean() < 0.02


@given(st.integers(25, 400))
def test_the_rate_hardly_matters(rate_hz):
    again = phone.at_rate(WALK, rate_hz, np.random.default_rng(0))
    assert np.abs(features(again) - features(WALK))[5:].mean() < 0.08


def test_standing_is_still_and_walking_is_not():
    waiting = procedural.stander(300, "hand", np.random.default_rng(0), lively=False).imu
    assert is_still(levelled_ticks(waiting, TICKS))[40:].all()
    assert not is_still(levelled_ticks(WALK, TICKS))[10:].any()
