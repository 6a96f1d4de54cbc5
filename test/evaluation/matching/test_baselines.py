"""The baselines are real opponents, and their commands run."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from visinertial_ros.cli.main import main
from visinertial_ros.evaluation.matching import films
from visinertial_ros.evaluation.matching.ablations import VARIANTS
from visinertial_ros.evaluation.matching.accuracy import pick_carriers
from visinertial_ros.evaluation.matching.cross_modal import BobPredictor, cross_modal
from visinertial_ros.evaluation.matching.published import FilmedSuperpixels, published
from visinertial_ros.published.network import PublishedNetwork
from visinertial_ros.training.baselines import bob, triplets
from visinertial_ros.training.baselines.superpixel_clips import SuperpixelClips
from visinertial_ros.training.matcher_data import Casting

QUICK = films.Suite("quick", 2, (3,), 6.0)


@pytest.fixture(scope="module")
def studio(shared_data, detector_weights, tmp_path_factory):
    return films.Studio(shared_data, split="held-out", keep=tmp_path_factory.mktemp("films"))


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.output


def test_the_shipped_baselines_pick_most_carriers(studio):
    contenders = {
        "cross-modal": cross_modal(BobPredictor.load()),
        "published": published(PublishedNetwork.load(), FilmedSuperpixels(studio.keep)),
    }
    for right in pick_carriers(studio.films(QUICK), contenders).right.values():
        assert len(right) >= 5 and right[:, -1].mean() >= 0.8


def test_kept_superpixels_are_not_measured_again(studio):
    film = next(studio.films(QUICK))
    first = FilmedSuperpixels(studio.keep).tracklets(film)
    again = FilmedSuperpixels(studio.keep).tracklets(replace(film, pictures=None))
    track_ids = first.seen_during(ticks := range(100))
    assert len(track_ids) >= 3
    assert np.array_equal(first.window(track_ids, ticks), again.window(track_ids, ticks))


def test_ablations_have_a_row_for_each_variant_and_a_plot(studio, tmp_path, monkeypatch):
    monkeypatch.setattr(films, "FIXED", replace(QUICK, scenes=1))
    options = ["--data", studio.data, "--split", "held-out", "--films", studio.keep]
    table = run("evaluate", "ablations", *options, "--groups", 1, "--steps", 20, "--out", tmp_path)
    assert all(f"| {name} | " in table for name in VARIANTS)
    assert (tmp_path / "ablations.png").stat().st_size > 5000


@pytest.mark.parametrize("network", [PublishedNetwork, BobPredictor])
def test_training_writes_weights_that_load(network, shared_data, tmp_path):
    options = ["--data", shared_data, "--groups", 1, "--steps", 20, "--out", tmp_path]
    assert "step 20, held-out people" in run("train", network.KIND, *options)
    weights = network.load(tmp_path / f"{network.KIND}.safetensors").state_dict().values()
    assert all(tensor.isfinite().all() for tensor in weights)


def test_both_networks_learn():
    rng = np.random.default_rng(0)
    network, clips = PublishedNetwork(), SuperpixelClips.simulated(Casting(None), 1, rng)
    list(triplets.fit(network, clips, 80, rng))
    assert triplets.share_picked(triplets.group_distances(network, clips)) > 0.6
    predictor, bobs = BobPredictor(), bob.BobClips.simulated(Casting(None), 1, rng)
    list(bob.fit(predictor, bobs, 80, rng))
    assert bob.correlation(predictor, bobs) > 0.5
