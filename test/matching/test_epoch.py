import numpy as np
import pytest

from visinertial_ros.matching.epoch import Epoch


def offset_after(leads_s):
    epoch = Epoch()
    for index, lead_s in enumerate(leads_s):
        epoch.update(index / 10, index / 10 + lead_s)
    return epoch.offset_s


def test_stamps_that_nearly_agree_are_trusted():
    assert offset_after([0.9] * 50) == 0


def test_a_foreign_epoch_is_taken_from_the_least_delayed_sample():
    assert offset_after([-5000.3, -5000.0]) == pytest.approx(-5000.0)


def test_a_stall_on_the_network_or_one_wild_stamp_moves_nothing():
    assert offset_after([0, *np.linspace(-3, 0, 10), 1e6, 0, 0]) == 0


def test_a_clock_that_comes_back_is_trusted_again():
    assert offset_after([300] * 5 + [0.4] * 5) == 0
