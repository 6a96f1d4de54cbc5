from dataclasses import replace

import numpy as np
import pytest
import staging
from staging import locked_on, matches, only, sightings, staged, stroller

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.match import State
from visinertial_ros.matching.matcher import MAX_PHONES, Matcher
from visinertial_ros.simulation import phone, procedural
from visinertial_ros.simulation.body import Actor
from visinertial_ros.simulation.signals import blur, integral, sampled, times

SECONDS = 16


@pytest.fixture(scope="module")
def room():
    rng = np.random.default_rng(0)
    scene = staged([stroller(SECONDS, rng) for _ in range(3)], rng)
    return sightings(scene, rng), [actor.imu for actor in scene.actors]


def test_the_carrier_is_locked_and_nobody_else(room):
    frames, imus = room
    results = matches(frames, {"phone": imus[1]})
    assert locked_on(results) == {None, 2}
    assert locked_on(results, since_s=6) == {2}


def test_nobody_is_locked_when_the_carrier_is_not_there(room):
    frames, imus = room
    results = matches([only(frame, [0, 2]) for frame in frames], {"phone": imus[1]})
    assert locked_on(results) == {None}
    assert results[-1][1]["phone"].state is State.SEARCHING


@pytest.mark.parametrize("offset_s", [-1.0, 0.37, 1.0, -86_400.0, 1.8e9])
def test_the_clock_offset_is_found(room, offset_s):
    frames, imus = room
    match = matches(frames, {"phone": imus[0]}, offset_s=offset_s)[-1][1]["phone"]
    assert match.track_id == 1
    assert match.offset_s - offset_s == pytest.approx(0, abs=0.06)


def test_batched_samples_give_the_same_person(room):
    frames, imus = room
    results = matches(frames, {"phone": imus[2]}, batch_s=1.0)
    assert locked_on(results) == {None, 3} and locked_on(results, since_s=8) == {3}


@pytest.mark.parametrize("impair", [phone.without_gyroscope, phone.without_gravity])
def test_a_poor_phone_still_finds_its_carrier(room, impair):
    frames, imus = room
    assert locked_on(matches(frames, {"phone": impair(imus[0])})) == {None, 1}


def test_each_phone_gets_its_own_carrier(room):
    frames, imus = room
    last = matches(frames, dict(zip("abc", imus, strict=True)))[-1][1]
    assert {name: match.track_id for name, match in last.items()} == {"a": 1, "b": 2, "c": 3}


def test_two_phones_share_a_body_when_the_evidence_says_so(room):
    frames, imus = room
    results = matches(frames, {"a": imus[0], "b": imus[0]})
    assert locked_on(results, "a") == locked_on(results, "b") == {None, 1}


def test_the_lock_leaves_a_track_whose_id_was_swapped(room):
    frames, imus = room
    swapped = [replace(frame, people=frame.people.copy()) for frame in frames]
    for frame in swapped:
        if frame.t > 7:
            frame.people["track_id"] = [2, 1, 3]
    results = matches(swapped, {"phone": imus[0]})
    assert locked_on(results, since_s=6, until_s=7) == {1}
    assert locked_on(results, since_s=8.5) == {None, 2}


def test_somebody_who_leaves_is_lost_and_found_again(room):
    frames, imus = room
    film = [only(frame, [1, 2] if 6 < frame.t < 9 else [0, 1, 2]) for frame in frames]
    for frame in film:
        if frame.t >= 9:
            frame.people["track_id"][0] = 7
    results = matches(film, {"phone": imus[0]})
    assert {found["phone"].state for t, found in results if 6.1 < t < 8.9} == {State.LOST}
    assert locked_on(results, since_s=9) == {None, 7}


def test_a_silent_phone_ends_the_lock(room):
    frames, imus = room
    results = matches(frames, {"phone": imus[0][imus[0].t < 8]})
    assert locked_on(results, since_s=7, until_s=8) == {1}
    assert {found["phone"].state for t, found in results if t > 10.2} == {State.NO_IMU}


def test_twins_are_ambiguous(room):
    frames, imus = room
    twins = [only(frame, [0, 0]) for frame in frames]
    for frame in twins:
        frame.people["track_id"] = [1, 2]
    results = matches(twins, {"phone": imus[0]})
    assert locked_on(results) == {None}
    assert results[-1][1]["phone"].state is State.AMBIGUOUS
    assert "turn" in results[-1][1]["phone"].advice


def test_a_still_phone_never_locks_the_only_person_who_stands():
    rng = np.random.default_rng(1)
    waiting = procedural.stander(staging.samples(40), "hand", rng, lively=False)
    scene = staged([waiting], rng)
    t = times(staging.samples(40))
    on_a_table = ImuSamples(
        t, rng.normal([0, 0, 9.81], 0.02, (len(t), 3)), rng.normal(0, 0.003, (len(t), 3))
    )
    last = matches(sightings(scene, rng), {"phone": on_a_table})[-1][1]["phone"]
    assert last.state is State.AMBIGUOUS and last.probability < 0.6 and "walk" in last.advice


def test_a_carrier_who_stops_stays_locked():
    rng = np.random.default_rng(2)
    walker, t = stroller(45, rng), times(staging.samples(45))
    joints = sampled(blur(walker.joints, 0.02), integral(blur((t < 8) * 1.0, 0.3)))
    stopping = Actor(joints, phone.virtual_imu(joints, "hand", rng), "hand", "stops")
    bystander = procedural.stander(len(t), "hand", rng, lively=False)
    scene = staged([stopping, bystander, stroller(45, rng)], rng)
    results = matches(sightings(scene, rng), {"phone": stopping.imu})
    assert locked_on(results, since_s=10) == {1}


def test_somebody_standing_can_wave_their_phone():
    rng = np.random.default_rng(3)
    actors = [procedural.stander(staging.samples(12), "swinging", rng, lively=True) for _ in "abc"]
    results = matches(sightings(staged(actors, rng), rng, 30), {"phone": actors[1].imu})
    assert locked_on(results) == {None, 2}


def test_too_many_phones_are_refused():
    matcher = Matcher(staging.network(), lock_probability=0.99)
    for number in range(MAX_PHONES):
        matcher.add_phone(str(number), max_offset_s=1)
    with pytest.raises(InputError, match=str(MAX_PHONES)):
        matcher.add_phone("one more", max_offset_s=1)
