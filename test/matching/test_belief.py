import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.matching.belief import Belief
from visinertial_ros.matching.matcher import one_phone_each
from visinertial_ros.vision.sightings import SIGHTING, Sightings

seeds = st.integers(0, 2**32 - 1)


def step(belief, track_ids, evidence=0.0, swap_risk=0.0, unseen_s=0.0):
    people = np.zeros(len(track_ids), SIGHTING)
    people["track_id"], people["unseen_s"] = track_ids, unseen_s
    risks = swap_risk * (1 - np.eye(len(people)))
    belief.follow(Sightings(0.0, (640, 480), people, risks), 0.1, np.ones(len(people)))
    belief.weigh(np.zeros((len(people), len(belief.offsets))) + evidence)


def crowd(rng):
    return rng.permutation(8)[: rng.integers(9)]


@given(seeds)
def test_it_stays_a_probability_whatever_happens(seed):
    rng, belief = np.random.default_rng(seed), Belief(0.5)
    for _ in range(30):
        track_ids = crowd(rng)
        evidence = rng.normal(0, 40, (len(track_ids), len(belief.offsets)))
        step(belief, track_ids, evidence, rng.random(), rng.random(len(track_ids)))
        assert (belief.probabilities >= 0).all() and belief.probabilities.sum() < 1


@given(seeds)
def test_without_evidence_nobody_becomes_likely(seed):
    rng, belief = np.random.default_rng(seed), Belief(0.5)
    for _ in range(20):
        track_ids = crowd(rng)
        for _ in range(rng.integers(1, 20)):
            step(belief, track_ids, swap_risk=rng.random())
        assert belief.probabilities.max(initial=0) <= 0.5


def test_evidence_at_one_offset_counts_and_drifting_evidence_does_not():
    steady, drifting = Belief(1.0), Belief(1.0)
    for index in range(20):
        step(steady, [1], np.where(steady.offsets == 7, 1.0, -1.0))
        step(drifting, [1], np.where(drifting.offsets == index - 10, 1.0, -1.0))
    assert steady.probabilities[0] > 0.999 and steady.offset_ticks == pytest.approx(7, abs=0.01)
    assert drifting.probabilities[0] < 0.1


def test_crossing_a_look_alike_shares_the_probability():
    belief = Belief(0.0)
    step(belief, [1, 2], np.array([[20.0], [-20.0]]))
    for _ in range(10):
        step(belief, [1, 2], swap_risk=1.0)
    assert 0.15 < belief.probabilities[1] < belief.probabilities[0]


@given(seeds)
def test_other_phones_never_raise_a_probability(seed):
    alone = np.random.default_rng(seed).dirichlet(np.full(5, 0.2), 3)[:, :4] * 0.9999
    assert (one_phone_each(alone) <= alone).all()


def test_a_weaker_claim_on_the_same_body_gives_way():
    together = one_phone_each(np.array([[0.9997, 0.0], [0.992, 0.0]]))
    assert together[0, 0] > 0.99 and together[1, 0] < 0.9
