import numpy as np
import pytest
import walkers
from click.testing import CliRunner

from visinertial_ros.cli.main import main
from visinertial_ros.odometry.gait import load_gait_weights
from visinertial_ros.odometry.integration import block_network
from visinertial_ros.odometry.pedestrian import PedestrianOdometry
from visinertial_ros.odometry.pedistnet import distance_so_far_m, downsampled, load_pedistnet
from visinertial_ros.training.odometry.augmentation import varied_crop
from visinertial_ros.training.odometry.displacement import train_block_network
from visinertial_ros.training.odometry.examples import Example

WALK = walkers.walking(30)
SPEED_MPS = 0.6  # far from what the shipped networks would say


@pytest.fixture
def train(tmp_path):
    (tmp_path / "walks").mkdir()
    index = "file,dataset,person,placement,split,truth\nwalk.npz,ours,p1,pocket,train,pos\n"
    (tmp_path / "walks/index.csv").write_text(index + "absent.npz,ours,p2,pocket,test,pos\n")
    position_m = np.outer(WALK.t, [SPEED_MPS, 0, 0])
    np.savez(tmp_path / "walks/walk.npz", acc=WALK.acc, gyro=WALK.gyro, pos=position_m)
    folders = ["--data", tmp_path, "--out", tmp_path]
    return lambda *arguments: CliRunner().invoke(main, ["train", *arguments, *map(str, folders)])


def test_the_gait_network_learns_a_walk(train, tmp_path):
    assert train("odometry", "--steps", "40").exit_code == 0
    odometry = PedestrianOdometry(weights=load_gait_weights(tmp_path / "gait.safetensors"))
    assert list(odometry.replay(WALK))[-1].distance_m == pytest.approx(30 * SPEED_MPS, rel=0.2)


def test_pedistnet_learns_a_walk(train, tmp_path):
    assert train("pedistnet", "--steps", "30", "--person", "p1").exit_code == 0
    network = load_pedistnet(tmp_path / "pedistnet.safetensors")
    distance_m = distance_so_far_m(network, downsampled(WALK.t, WALK.acc, WALK.gyro))[-1]
    assert distance_m == pytest.approx(30 * SPEED_MPS, rel=0.1)


def test_holding_out_an_unknown_person_is_refused(train):
    assert "not in the training split" in train("odometry", "--hold-out", "p2").stderr


def test_levenberg_marquardt_fits_a_smooth_function():
    blocks = np.random.default_rng(0).normal(size=(600, 10))
    positions_m = np.tanh(blocks[:, 0] - blocks[:, 5]) + 0.2
    weights = train_block_network(blocks[:500], positions_m[:500], steps=60, seed=0)
    assert block_network(weights, blocks[500:]) == pytest.approx(positions_m[500:], abs=0.02)


def test_augmentation_keeps_speed_and_direction_true_to_the_acceleration():
    """On a circle, acceleration is speed times turn rate, towards the centre."""
    count, speed_mps, turn_radps = 3000, 1.5, 0.8
    direction = np.exp(1j * turn_radps * np.arange(count) / 50)
    inward = 1j * direction * speed_mps * turn_radps
    level = np.column_stack(
        [inward.real, inward.imag, np.tile([9.81, 0, 0, turn_radps], (count, 1))]
    )
    circle = Example(level, np.full(count, speed_mps), direction, np.ones(count))
    rng = np.random.default_rng(0)
    for _ in range(20):
        crop = varied_crop(circle, 800, rng)
        leftward = np.mean((crop.level[:, 0] + 1j * crop.level[:, 1]) / (1j * crop.direction))
        turning_radps = np.angle(crop.direction[1:] / crop.direction[:-1]).mean() * 50
        assert leftward == pytest.approx(crop.speed_mps[0] * turning_radps, abs=0.04)
