"""Scenes for the matcher's tests, observed without drawing pixels."""

from functools import cache

import numpy as np

from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.matcher import Matcher
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.simulation import procedural
from visinertial_ros.simulation.observation import observe
from visinertial_ros.simulation.scene import Rig, Scene
from visinertial_ros.simulation.signals import RATE_HZ
from visinertial_ros.vision.camera import Camera
from visinertial_ros.vision.sightings import Sightings

network = cache(MatchingNetwork.load)


def stroller(seconds, rng, placement="hand"):
    """Slow and always turning, so that they stay in view."""
    habits = procedural.Habits(rng.uniform(1.5, 1.9), 0.6, 0.8, 0.5, stops=False)
    return procedural.walker(samples(seconds), habits, placement, rng)


def samples(seconds):
    return round(seconds * RATE_HZ) + 2


def staged(actors, rng, *, moving=False, size=(1280, 720)):
    camera = Camera.from_field_of_view(size, 80)
    return Scene.staged(Rig.draw(len(actors[0].joints), camera, rng, moving=moving), actors, rng)


def sightings(scene, rng, rate_hz=20):
    """Actor k is on track k + 1."""
    t = np.arange(0, scene.duration_s, 1 / rate_hz)
    seen = [observe(scene.rig, a.joints, t, rng, hidden_at_times=False) for a in scene.actors]
    table = np.stack(seen, axis=1)
    table["track_id"] = np.arange(len(seen)) + 1
    return [
        Sightings(frame_t, scene.rig.camera.size, people, np.zeros((len(seen), len(seen))))
        for frame_t, people in zip(t[1:].tolist(), table, strict=True)
    ]


def only(frame, rows):
    return Sightings(frame.t, frame.size, frame.people[rows], frame.swap_risk[np.ix_(rows, rows)])


def matches(frames, phones, *, offset_s=0.0, batch_s=0.0):
    """For each frame its time and its matches. Samples arrive once they have been taken."""
    settings = LocalizerSettings()
    matcher = Matcher(network(), lock_probability=settings.lock_probability)
    for name in phones:
        matcher.add_phone(name, max_offset_s=settings.max_offset_s)
    sent_s, results = -1.0, []
    for frame in frames:
        if frame.t - sent_s > batch_s:
            for name, imu in phones.items():
                matcher.add_imu(name, imu[(imu.t > sent_s) & (imu.t <= frame.t)].shifted(offset_s))
            sent_s = frame.t
        results.append((frame.t, matcher.update(frame)))
    return results


def locked_on(results, phone="phone", since_s=0.0, until_s=np.inf):
    """The tracks that were locked in this time, and None if a frame had no lock."""
    return {found[phone].track_id for t, found in results if since_s <= t <= until_s}
