"""Real phones of held-out people, drawn as pixels and seen by the real detector."""

import numpy as np
import pytest
import staging

from visinertial_ros.evaluation.matching import accuracy, methods
from visinertial_ros.evaluation.matching.films import Studio, Suite
from visinertial_ros.evaluation.matching.locks import Locks, strangers_phones
from visinertial_ros.evaluation.matching.trials import Screening, carriers
from visinertial_ros.evaluation.tables import percentage
from visinertial_ros.simulation.real_walks import load_walks

QUICK = Suite("quick", 3, (3,), 6.0)


@pytest.fixture(scope="module")
def studio(shared_data, detector_weights, tmp_path_factory):
    return Studio(shared_data, split="held-out", keep=tmp_path_factory.mktemp("films"))


@pytest.fixture(scope="module")
def films(studio):
    return list(studio.films(QUICK))


def test_the_carrier_is_picked(films, tmp_path):
    contenders = {"ours": methods.ours(staging.network()), "correlation": methods.correlation}
    outcomes = accuracy.pick_carriers(films, contenders)
    assert outcomes.right["ours"][:, -1].all() and len(outcomes.people) >= 8
    assert outcomes.right["correlation"][:, -1].mean() > 0.6
    assert "| chance | 33.3 |" in accuracy.by_people(outcomes)
    accuracy.plot(outcomes, tmp_path / "accuracy.png")
    assert (tmp_path / "accuracy.png").stat().st_size > 5000


def test_carriers_are_locked_and_strangers_are_not(films, shared_data):
    locks, rng = Locks(), np.random.default_rng(0)
    for film in films:
        screening = Screening(staging.network(), film.frames)
        for carrier in carriers(film):
            steps = list(screening.steps(film.scene.actors[carrier].imu))
            locks.add_carrier("present", film, carrier, steps)
        for imu in strangers_phones(load_walks(shared_data, "train"), 10, rng):
            locks.add_stranger("absent", screening, imu)
    assert np.median(locks.waits_s["present"]) < 4 and not any(locks.wrong["present"])
    assert [sum(locked) for locked in locks.false_locks.values()] == [0, 0]


def test_kept_films_are_the_films(studio, films):
    for kept, film in zip(studio.films(QUICK), films, strict=True):
        assert kept.identities == film.identities
        assert kept.frames[-1].people.tobytes() == film.frames[-1].people.tobytes()


def test_intervals_are_wilsons():
    assert percentage([True] * 81 + [False] * 19) == "81.0 (72–87)"
    assert percentage([False] * 300) == "0.00 (0.0–1.3)"
