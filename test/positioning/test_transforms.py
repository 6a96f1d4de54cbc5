import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.positioning.transforms import Transform, TransformTree

LEVEL = (0, 0, 0, 1)


def turned(yaw_rad):
    return 0, 0, np.sin(yaw_rad / 2), np.cos(yaw_rad / 2)


def driving_robot():
    """It drives at 1 m/s and turns at 1 rad/s for two seconds, with a camera 0.5 m ahead."""
    tree = TransformTree()
    tree.add(Transform("map", "odom", -100.0, (9, 9, 0), LEVEL))
    tree.add(Transform("base", "/camera", None, (0.5, 0, 1), LEVEL))
    tree.add(Transform("base", "footprint", None, (0, 0, -0.1), LEVEL))
    for i, t in enumerate(np.linspace(0, 2, 41)):
        tree.add(Transform("odom", "base", t, (t, 0, 0), np.multiply(turned(t), (-1) ** i)))
    return tree


@given(st.floats(0, 2.1))
def test_poses_are_interpolated_and_briefly_extrapolated(t):
    matrix = driving_robot().lookup("odom", "camera", t)
    np.testing.assert_allclose(matrix[:3, 3], [t + np.cos(t) / 2, np.sin(t) / 2, 1], atol=1e-3)


def test_a_sibling_is_reached_without_the_moving_part():
    assert driving_robot().lookup("footprint", "camera", 1e9)[2, 3] == pytest.approx(1.1)


@pytest.mark.parametrize(("target", "t"), [("odom", 3.0), ("map", 1.0), ("elsewhere", 1.0)])
def test_stale_or_unconnected_frames_give_nothing(target, t):
    assert driving_robot().lookup(target, "camera", t) is None


def test_a_looping_bag_replaces_the_history():
    tree = driving_robot()
    tree.add(Transform("odom", "base", 0.0, (7, 0, 0), LEVEL))
    assert tree.lookup("odom", "base", 0.1)[0, 3] == 7


def test_broken_transforms_and_cycles_do_no_harm():
    tree = driving_robot()
    tree.add(Transform("odom", "base", 2.05, (np.nan, 0, 0), LEVEL))
    tree.add(Transform("odom", "base", 2.06, (0, 0, 0), (0, 0, 0, 0)))
    assert tree.lookup("odom", "base", 2.0)[0, 3] == pytest.approx(2)
    tree.add(Transform("camera", "map", None, (0, 0, 0), LEVEL))
    assert tree.lookup("elsewhere", "base", 2.0) is None
