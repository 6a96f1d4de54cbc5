import numpy as np
import pytest
import torch
from click.testing import CliRunner

from visinertial_ros.cli.main import main
from visinertial_ros.errors import InputError
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.training.matcher import fit, scores
from visinertial_ros.training.matcher_data import Casting, simulated_clips
from visinertial_ros.weights import SHIPPED

SCORE = "beats a look-alike after 5 s"


def test_a_few_steps_learn_what_holds_for_other_clips():
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), MatchingNetwork()
    training, others = (simulated_clips(Casting(None), groups, rng) for groups in (16, 6))
    before = scores(network, others)[SCORE]
    fit(network, training, steps=60, rng=rng)
    assert scores(network, others)[SCORE] > max(before + 0.05, 0.75)


def test_the_shipped_model_keeps_its_accuracy_on_held_out_people(shared_data):
    clips = simulated_clips(Casting(shared_data, held_out=True), 20, np.random.default_rng(0))
    figures = scores(MatchingNetwork.load(), clips)
    assert figures[SCORE] > 0.98 and figures["median evidence after 5 s"] > 7


def test_the_commands_go_from_features_to_weights(shared_data, tmp_path):
    for command in (
        f"simulate --features 4 --data {shared_data} --out {tmp_path}",
        f"train matcher --clips {tmp_path}/clips.safetensors --groups 2 --steps 20 "
        f"--data {shared_data} --out {tmp_path}",
    ):
        result = CliRunner().invoke(main, command)
        assert result.exit_code == 0, result.output
    assert MatchingNetwork.load(tmp_path / "matcher.safetensors").to_bytes()


def test_weights_of_another_model_are_refused():
    with pytest.raises(InputError, match="needs 'matcher' weights"):
        MatchingNetwork.load(SHIPPED / "gait.safetensors")
