"""The table of distance and track errors, each beside the step-counting baseline."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from visinertial_ros.evaluation.odometry import honesty, scores
from visinertial_ros.evaluation.odometry.scores import Estimate
from visinertial_ros.evaluation.odometry.step_counting import fitted_gain, step_track
from visinertial_ros.odometry import pedistnet
from visinertial_ros.odometry.pedestrian import PedestrianOdometry
from visinertial_ros.recordings.datasets import Recording, recordings
from visinertial_ros.training.odometry.truth import is_resting

Score = Callable[[Sequence[Estimate]], float]
Row = tuple[str, int, float, float | None]
HEADER = "Test", "Recordings", "Ours", "Step counting"
_WRIST_ACTIONS = range(1, 22)


def walking_table(
    data: Path,
    weights: Mapping[str, np.ndarray],
    pedistnet_model: pedistnet.PeDistNet,
    held_out: Collection[str] = (),
) -> Iterator[Row]:
    """Rows for the test splits or, given people `held_out` of training, for those alone."""
    train, test, seen = (
        recordings(data / "walks", name) for name in ("train", "test", "test-seen")
    )
    if held_out:
        test, seen = [walk for walk in train if walk.row["person"] in held_out], []
        train = [walk for walk in train if walk.row["person"] not in held_out]
    if pocket := _where(seen, placement="pocket"):
        own = _where(train, person=pocket[0].row["person"], placement="pocket")
        yield from _known_person(pocket, _Comparison(weights, fitted_gain(own)), pedistnet_model)
    natural_pace = _where(train, dataset="oxiod") + _where(train, dataset="ridi")
    compare = _Comparison(weights, fitted_gain(natural_pace))
    yield from _new_people(test, compare)
    for name, still in {
        "Standing and sitting": list(filter(is_resting, test)),
        "IMU waved by hand": _where(test, placement="hand-moved"),
        "Arm gestures on the spot": [] if held_out else _gestures(data / "paired" / "utd-mhad"),
    }.items():
        yield from compare(still, {f"{name}: m a minute": scores.metres_a_minute})


class _Comparison:
    def __init__(self, weights: Mapping[str, np.ndarray], step_gain: float) -> None:
        self._weights = weights
        self._step_gain = step_gain

    def run(self, walk: Recording) -> honesty.Run:
        updates = list(PedestrianOdometry(weights=self._weights).replay(walk.imu))
        track = [(each.t, *each.position_m, each.distance_m) for each in updates]
        return Estimate(walk, np.array(track or [(0, 0, 0, 0)])), updates

    def __call__(self, walks: Sequence[Recording], tests: Mapping[str, Score]) -> Iterator[Row]:
        ours = [self.run(walk)[0] for walk in walks]
        baseline = [Estimate(walk, step_track(walk, self._step_gain)) for walk in walks]
        for name, score in tests.items() if walks else ():
            yield name, len(walks), score(ours), score(baseline)


def _known_person(
    walks: Sequence[Recording], compare: _Comparison, network: pedistnet.PeDistNet
) -> Iterator[Row]:
    tests: dict[str, Score] = {
        "RMSE per 10 s, m": scores.window_rmse_m,
        "total error, %": scores.total_error_percent,
        "error per walk, %": scores.walk_error_percent,
    }
    yield from compare(walks, {f"Known person, pocket: {name}": tests[name] for name in tests})
    estimates = [_by_pedistnet(walk, network) for walk in walks]
    for name, score in tests.items():
        yield f"The same by PeDistNet: {name}", len(walks), score(estimates), None


def _new_people(test: Sequence[Recording], compare: _Comparison) -> Iterator[Row]:
    tracked = [w for w in test if "pos" in w.row["truth"] and w.row["placement"] != "hand-moved"]
    calibrated = scores.calibrated_error_percent
    yield from compare(
        tracked,
        {
            "New people: error per walk, %": scores.walk_error_percent,
            "New people: RMSE per 10 s, m": scores.window_rmse_m,
            "Calibrated, same placement: error per walk, %": lambda each: calibrated(
                each, "person", "placement"
            ),
            "Calibrated, any placement: error per walk, %": lambda each: calibrated(each, "person"),
        },
    )
    for placement in sorted({walk.row["placement"] for walk in tracked}):
        name = f"New people, {placement}: error per walk, %"
        yield from compare(_where(tracked, placement=placement), {name: scores.walk_error_percent})
    blind = [_without_gyroscope(walk) for walk in tracked]
    yield from compare(
        blind, {"New people, no gyroscope: error per walk, %": scores.walk_error_percent}
    )
    malls = _where(test, truth="waypoints")
    yield from compare(malls, {"Malls: total against straight legs, %": scores.total_error_percent})
    for dataset in ("ridi", "oxiod"):
        name = f"Track, {dataset}: ATE, m"
        yield from compare(_where(tracked, dataset=dataset), {name: scores.trajectory_error_m})
    yield from _honesty([compare.run(walk) for walk in tracked])


def _honesty(runs: Sequence[honesty.Run]) -> Iterator[Row]:
    errors_m, coverage_percent = honesty.ten_second_errors(runs)
    for name, value in {
        "Displacement over 10 s: median error, m": np.median(errors_m),
        "Displacement over 10 s: 95th percentile, m": np.percentile(errors_m, 95),
        "Truth in the 95% region: displacement over 10 s, %": coverage_percent,
        "Truth in the 95% region: position, %": honesty.position_coverage_percent(runs),
        "Truth in the 95% region: distance, %": honesty.distance_coverage_percent(runs),
    }.items():
        yield name, len(runs), float(value), None


def _by_pedistnet(walk: Recording, network: pedistnet.PeDistNet) -> Estimate:
    samples = pedistnet.downsampled(walk.imu.t, walk.imu.acc, walk.imu.gyro)
    distance_m = pedistnet.distance_so_far_m(network, samples)
    t = np.arange(len(distance_m)) / pedistnet.RATE_HZ
    return Estimate(walk, np.column_stack([t, np.zeros((len(t), 2)), distance_m]))


def _where(walks: Sequence[Recording], **wanted: str) -> list[Recording]:
    return [walk for walk in walks if wanted.items() <= walk.row.items()]


def _without_gyroscope(walk: Recording) -> Recording:
    copy = Recording(walk.path, walk.row)
    copy.arrays["gyro"][:] = 0
    return copy


def _gestures(folder: Path) -> list[Recording]:
    """First takes of waving, throwing, clapping and the like, with the IMU on the wrist."""
    paths = [path for a in _WRIST_ACTIONS for path in sorted(folder.glob(f"a{a}_s*_t1.npz"))]
    return [Recording(path, {}) for path in paths]
