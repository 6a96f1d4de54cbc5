import numpy as np
import pytest
import torch

from visinertial_ros.odometry.pedistnet import distance_so_far_m, load_pedistnet


def test_it_maps_six_by_two_hundred_to_one_distance():
    assert load_pedistnet()(torch.zeros(3, 6, 200)).shape == (3,)


@pytest.mark.parametrize("count", [200, 399, 400, 530])
def test_every_sample_is_counted_once(count):
    def metre_a_second(windows):
        return torch.full((len(windows),), 10.0)

    so_far_m = distance_so_far_m(metre_a_second, np.zeros((count, 6), np.float32))
    assert so_far_m == pytest.approx(np.arange(count + 1) / 20)
