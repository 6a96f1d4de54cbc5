import pytest
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.errors import InputError
from visinertial_ros.odometry.calibration import StrideCalibration


@given(st.floats(5, 1e4), st.floats(0.51, 1.99))
def test_a_calibration_gives_its_walk_the_true_length_and_survives_saving(estimated_m, scale):
    calibration = StrideCalibration.from_walk(estimated_m=estimated_m, true_m=estimated_m * scale)
    assert calibration.scale == pytest.approx(scale)
    assert StrideCalibration.from_json(calibration.to_json()) == calibration


@pytest.mark.parametrize(
    ("estimated_m", "true_m", "text"),
    [(2, 2, "Only 2.0 m"), (50, 164, "in metres"), (50, float("nan"), "not plausible")],
)
def test_an_implausible_walk_is_refused(estimated_m, true_m, text):
    with pytest.raises(InputError, match=text):
        StrideCalibration.from_walk(estimated_m=estimated_m, true_m=true_m)


def test_refining_converges_and_weighs_a_vague_measurement_little():
    calibration = StrideCalibration()
    assert calibration.refined(estimated_m=3, true_m=6, sigma_m=10).scale < 1.001
    for _ in range(20):
        calibration = calibration.refined(estimated_m=5, true_m=5.5, sigma_m=0.2)
    assert calibration.scale == pytest.approx(1.1, abs=0.01)
    assert calibration.sigma < StrideCalibration().sigma


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\xfe\xfd",
        "[" * 10_000,
        "[1]",
        '{"scale": 1.1}',
        StrideCalibration().to_json().replace('"version": 1', '"version": 2'),
        StrideCalibration().to_json().replace("1.0", "NaN"),
    ],
    ids=range(7),
)
def test_another_file_is_refused(content):
    with pytest.raises(InputError):
        StrideCalibration.from_json(content)
