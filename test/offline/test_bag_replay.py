import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from small_scene import DATE_S, FRAMES, json_lines, phone, saved, scene, write_bag

from visinertial_ros.errors import InputError
from visinertial_ros.evaluation.against_truth import share_on_carrier
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.offline.bag_replay import Elapsed
from visinertial_ros.offline.locate import locate
from visinertial_ros.recordings.bag_writer import header, message
from visinertial_ros.recordings.messages import Calibration


def replay(recording, out, *imus, **options):
    options.setdefault("video", False)
    return locate(recording, imus, out, detections=scene() / "detections.jsonl", **options)


def right_share(out):
    return share_on_carrier(out / "result.jsonl", scene() / "truth.jsonl")


@pytest.fixture(scope="module")
def two_phones(tmp_path_factory):
    phones = {"phone1/imu": phone(1), "phone2/imu": phone(2)}
    return write_bag(tmp_path_factory.mktemp("bags") / "two", phones)


def test_replay_needs_no_options_and_is_the_same_each_time(tmp_path):
    summaries = [replay(scene() / "bag", tmp_path / name) for name in "ab"]
    assert summaries[0]["phone"].offset_s == pytest.approx(0, abs=0.06)
    for name in ("result.jsonl", "tracks.txt", "report.html"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_topics_are_phones_when_asked_and_the_results_can_be_a_bag(two_phones, tmp_path):
    with pytest.raises(InputError, match="Choose one of: /phone1/imu, /phone2/imu"):
        replay(two_phones, tmp_path)
    summaries = replay(
        two_phones, tmp_path, imu_topics=["phone1/imu", "/phone2/imu"], bag=True, video=True
    )
    assert all(summary.tracks for summary in summaries.values()) and right_share(tmp_path) > 0.97

    locked = [
        r for r in json_lines(tmp_path / "result.jsonl") if r["phone"] == "phone2" and r["box"]
    ]
    with AnyReader([tmp_path / "result_bag"]) as bag:
        counts = {name: topic.msgcount for name, topic in bag.topics.items()}
        messages = bag.messages(bag.topics["/phone2/person/pose"].connections)
        poses = [bag.deserialize(data, connection.msgtype) for connection, _, data in messages]
    assert counts["/people/debug_image/compressed"] == counts["/phone1/status"] == FRAMES
    for pose, record in zip(poses, locked, strict=True):
        stamp, at = pose.header.stamp, pose.pose.position
        assert stamp.sec - DATE_S + stamp.nanosec / 1e9 == pytest.approx(record["t"], abs=1e-3)
        assert [at.x, at.y, at.z] == pytest.approx(record["position_m"], abs=1e-3)


@pytest.mark.parametrize("log_clock_s", [4.0, DATE_S + 4])
def test_a_log_beside_a_bag_replaces_its_topics(two_phones, tmp_path, log_clock_s):
    log = saved(tmp_path / "phone2.csv", phone(2).shifted(log_clock_s))
    summaries = replay(two_phones, tmp_path, log)
    assert list(summaries) == ["phone2"] and right_share(tmp_path) > 0.97
    assert summaries["phone2"].offset_s == pytest.approx(log_clock_s, abs=0.06)


@pytest.mark.parametrize(
    "stamp",
    [lambda t: 0.0, lambda t: t + (5000 if t < 1 else 100), lambda t: t + DATE_S * (t > 1)],
    ids=["zero", "back", "ahead"],
)
def test_time_counts_from_the_first_frame_whatever_the_stamps_do(tmp_path, stamp):
    recording = write_bag(tmp_path / "bag", {"phone1/imu": phone()}, stamp=stamp)
    summaries = replay(recording, tmp_path, scene() / "phone2.csv", imu_topics="phone1/imu")
    records = json_lines(tmp_path / "result.jsonl")
    assert [r["t"] for r in records] == pytest.approx([r["frame"] / 15 for r in records], abs=1e-3)
    assert all(summary.tracks for summary in summaries.values()) and right_share(tmp_path) > 0.97


@given(st.lists(st.tuples(st.floats(0, 2e9), st.floats(-1, 5)), min_size=2, max_size=20))
def test_elapsed_time_only_grows_and_never_far_outruns_the_recorder(frames):
    elapsed, received_s = Elapsed(), 0.0
    elapsed.advance(frames[0][0], received_s)
    for stamp_s, waited_s in frames[1:]:
        before_s, received_s = elapsed.t, received_s + waited_s
        elapsed.advance(stamp_s, received_s)
        assert 0 <= elapsed.t - before_s <= max(waited_s, 0) + 1.001


def test_camera_info_sets_the_scale_and_tf_the_frame(tmp_path):
    """The lens is said to be twice as long as it is, and the camera to look north from (5, 7)."""
    k = np.array([[686, 0, 240], [0, 686, 135], [0, 0, 1.0]])
    mount = {
        "translation": {"x": 5.0, "y": 7.0, "z": 1.0},
        "rotation": {"x": -(0.5**0.5), "w": 0.5**0.5},
    }
    camera = {"header": header(0, "odom"), "child_frame_id": "camera", "transform": mount}

    def describe(bag, t):
        bag.write_camera_info(
            "camera/camera_info", DATE_S + t, Calibration((480, 270), k, np.zeros(5))
        )
        if t == 0:
            bag.write("tf_static", message("tf2_msgs/msg/TFMessage", transforms=[camera]), DATE_S)

    replay(write_bag(tmp_path / "bag", {"imu": phone()}, extra=describe), tmp_path)
    last = [record for record in json_lines(tmp_path / "result.jsonl") if record["box"]][-1]
    truth = json_lines(scene() / "truth.jsonl")[last["frame"]]["people"][0]
    right_m, down_m, ahead_m = last["position_m"]
    assert ahead_m / truth["position_m"][2] == pytest.approx(2, rel=0.25)
    assert last["world_m"] == pytest.approx([5 + right_m, 7 + ahead_m, 1 - down_m], abs=0.01)


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("deg/s", lambda rows: rows * [1, 1, 1, 1, 57.3, 57.3, 57.3]),
        ("NaN", lambda rows: rows * [1, np.nan, 1, 1, 1, 1, 1]),
        ("do not overlap", lambda rows: rows[:2]),
    ],
)
def test_a_topic_that_is_of_no_use_is_bad_input(tmp_path, cause, change):
    samples = ImuSamples.from_rows(change(phone().rows))
    with pytest.raises(InputError, match=cause):
        replay(write_bag(tmp_path / "bag", {"imu": samples}, frames=90), tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))
