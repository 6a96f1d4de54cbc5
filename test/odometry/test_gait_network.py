import numpy as np
import pytest
import torch

from visinertial_ros.odometry.gait import load_gait_weights
from visinertial_ros.odometry.gait_network import CONTEXT_FRAMES, estimate_gait

WEIGHTS = load_gait_weights()
RNG = np.random.default_rng(0)
SCALARS, VECTORS = RNG.normal(size=(100, 10)), RNG.normal(size=(2, 100, 10))
GAIT = estimate_gait(WEIGHTS, SCALARS, VECTORS)


def test_numpy_and_pytorch_agree():
    tensors = {name: torch.tensor(array).double() for name, array in WEIGHTS.items()}
    by_torch = estimate_gait(tensors, torch.tensor(SCALARS), torch.tensor(VECTORS), torch)
    for tensor, array in zip(by_torch, GAIT, strict=True):
        assert tensor.numpy() == pytest.approx(array)


def test_turning_the_input_turns_the_velocity_and_nothing_else():
    turn = np.array([[0.6, -0.8], [0.8, 0.6]])
    turned = estimate_gait(WEIGHTS, SCALARS, np.tensordot(turn, VECTORS, 1))
    assert turned.velocity_mps == pytest.approx(turn @ GAIT.velocity_mps)
    assert np.array(turned[1:]) == pytest.approx(np.array(GAIT[1:]))


def test_an_output_depends_on_its_context_alone():
    context = slice(80 - CONTEXT_FRAMES, 80)
    alone = estimate_gait(WEIGHTS, SCALARS[context], VECTORS[:, context])
    assert alone.speed_mps[-1] == pytest.approx(GAIT.speed_mps[79], abs=1e-12)
