import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.messages import Calibration
from visinertial_ros.vision.camera import Camera

K = np.array([[800.0, 0, 650], [0, 810, 350], [0, 0, 1]])
LENSES = {
    "plumb_bob": [-0.3, 0.1, 0.001, -0.002, 0.0],
    "rational_polynomial": [0.4, 0.1, 0, 0, 0.01, 0.7, 0.15, 0.02],
    "equidistant": [-0.03, 0.01, 0, 0],
}


def calibration(model="plumb_bob", d=(), k=K):
    return Calibration((1280, 720), k, np.array(d, float), model)


@given(st.sampled_from(sorted(LENSES)), st.floats(0, 1280), st.floats(0, 720))
def test_a_ray_projects_onto_its_pixel(model, x, y):
    camera = Camera.from_intrinsics(calibration(model, LENSES[model]), (1280, 720))
    np.testing.assert_allclose(camera.project(3 * camera.rays(np.array([x, y]))), [x, y], atol=0.05)


def test_distortion_follows_each_models_formula():
    barrel = Camera.from_intrinsics(calibration(d=[-0.3, 0, 0, 0, 0]), (1280, 720))
    fisheye = Camera.from_intrinsics(calibration("equidistant", [0, 0, 0, 0]), (1280, 720))
    point_m = np.array([1.0, 0, 2])
    assert barrel.project(point_m)[0] == pytest.approx(650 + 800 * 0.5 * (1 - 0.3 * 0.25))
    assert fisheye.project(point_m)[0] == pytest.approx(650 + 800 * np.arctan(0.5))


def test_a_calibration_is_scaled_to_the_image():
    camera = Camera.from_intrinsics(calibration(), (640, 360))
    assert camera == Camera((640, 360), (400, 405), (325, 175))


@pytest.mark.parametrize(
    ("bad", "size", "cause"),
    [
        (calibration(k=K * 0), (1280, 720), "no focal length"),
        (calibration(k=K * np.nan), (1280, 720), "no focal length"),
        (calibration("ftheta", [1, 2]), (1280, 720), "unknown distortion model"),
        (calibration(), (640, 480), "is for 1280x720"),
    ],
)
def test_an_unusable_calibration_is_named(bad, size, cause):
    with pytest.raises(InputError, match=cause):
        Camera.from_intrinsics(bad, size)
