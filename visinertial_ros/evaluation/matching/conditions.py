"""The default model when the clocks, the camera or the phone are not ideal."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from visinertial_ros.evaluation.matching.films import CROWD, FIXED, MOVING, Film, Studio
from visinertial_ros.evaluation.matching.trials import MEETING_S, Screening, Step, at, carriers
from visinertial_ros.evaluation.tables import markdown, percentage
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.matching.network import MatchingNetwork
from visinertial_ros.simulation import phone
from visinertial_ros.simulation.signals import Rng

HEADER = ("condition", "trials", "% right, 2 s", "% right, 5 s", "% locked by 5 s", "wrong locks")


def conditions_table(studio: Studio, network: MatchingNetwork, rng: Rng) -> str:
    impairments: dict[str, Callable[[ImuSamples], ImuSamples]] = {
        "25 Hz, uneven": lambda imu: phone.at_rate(imu, 25, rng),
        "400 Hz, uneven": lambda imu: phone.at_rate(imu, 400, rng),
        "no gyroscope": phone.without_gyroscope,
        "gravity removed": phone.without_gravity,
    }
    results = defaultdict(list)
    for film, screening, carrier, imu in _trials(studio.films(FIXED), network):
        plain = _score(film, carrier, screening.steps(imu))
        results["fixed camera, clocks in step"].append(plain)
        results[f"phone: {film.scene.actors[carrier].placement}"].append(plain)
        results[f"{1 / film.frames[1].t:.0f} frames a second"].append(plain)
        offset = screening.steps(imu, offset_s=rng.uniform(-1, 1))
        results["clock offset within ±1 s"].append(_score(film, carrier, offset))
        files = screening.steps(imu, offset_s=rng.uniform(-30, 30), from_files=True)
        results["files started within ±30 s"].append(_score(film, carrier, files))
        for name, impair in impairments.items():
            results[name].append(_score(film, carrier, screening.steps(impair(imu))))
    for film, screening, carrier, imu in _trials(studio.films(MOVING), network):
        results["moving camera"].append(_score(film, carrier, screening.steps(imu)))
        offset = screening.steps(imu, offset_s=rng.uniform(-1, 1))
        results["moving camera and clock offset"].append(_score(film, carrier, offset))
    for film, screening, carrier, imu in _trials(studio.films(CROWD), network):
        results["crowd of 20"].append(_score(film, carrier, screening.steps(imu)))
    columns = {name: list(zip(*scores, strict=True)) for name, scores in sorted(results.items())}
    rows = [[name, len(c[0]), *map(percentage, c[:3]), sum(c[3])] for name, c in columns.items()]
    return markdown(HEADER, rows)


def _trials(
    films: Iterator[Film], network: MatchingNetwork
) -> Iterator[tuple[Film, Screening, int, ImuSamples]]:
    for film in films:
        screening = Screening(network, film.frames, until_s=MEETING_S)
        for carrier in carriers(film):
            yield film, screening, carrier, film.scene.actors[carrier].imu


def _score(film: Film, carrier: int, steps: Iterator[Step]) -> tuple[bool, ...]:
    """Right after 2 s, right after 5 s, locked rightly, and first locked wrongly."""
    taken = list(steps)
    right = [film.who(at(taken, t).favourite, t) == carrier for t in (2.0, MEETING_S)]
    first = [film.who(s.match.track_id, s.t) for s in taken if s.match.track_id is not None][:1]
    return *right, first == [carrier], first not in ([], [carrier])
