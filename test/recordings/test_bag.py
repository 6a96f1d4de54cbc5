import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing

import mcap.reader
import mcap.writer
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.recordings.bag import Bag, Calibration, is_bag
from visinertial_ros.recordings.bag_writer import BagWriter, header, message
from visinertial_ros.recordings.imu_file import read_imu

TYPES = get_typestore(Stores.ROS2_HUMBLE)
ROS1_TYPES = get_typestore(Stores.ROS1_NOETIC)
START_S, LATE_S = 1000, 0.25
FORMS = ["mcap", "mcap-storage", "mcap-file", "mcap-message", "sqlite3", "sqlite3-file"]
FORMS += ["sqlite3-message", "ros1", "ros1-lz4", "ros1-bz2"]


def recording(seconds, start_s=START_S, side=64):
    """Topic, message and time of arrival: a 50 Hz IMU, a 10 Hz camera, and something else."""
    noise = np.random.default_rng(0)
    for tick in range(seconds * 50):
        t = start_s + tick / 50
        imu = message(
            "sensor_msgs/msg/Imu",
            header=header(t, "phone"),
            linear_acceleration={"x": 0.5, "z": 9.8},
            angular_velocity={"y": 0.25},
            angular_velocity_covariance=[-1] * 9,
        )
        yield "/phone/imu", imu, t + LATE_S
        if tick % 5 == 0:
            shape = {"width": side, "height": side, "step": side, "encoding": "mono8"}
            pixels = noise.integers(0, 256, side**2)
            image = message("sensor_msgs/msg/Image", header=header(t, ""), data=pixels, **shape)
            yield "/camera/image", image, t + LATE_S + 0.001
            yield "/chatter", message("std_msgs/msg/String", data="hello"), t + LATE_S + 0.002


def record(folder, form, entries):
    storage, _, compression = form.upper().partition("-")
    if storage == "ROS1":
        writer = rosbag1.Writer(folder / "walk.bag")
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(
            folder / "walk", version=8, storage_plugin=rosbag2.StoragePlugin[storage]
        )
        mode = rosbag2.CompressionMode[compression or "NONE"]
        writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, content, t in entries:
            kind, data = content.__msgtype__, TYPES.serialize_cdr(content, content.__msgtype__)
            if storage == "ROS1":
                data = TYPES.cdr_to_ros1(data, kind)
            if topic not in connections:
                types = ROS1_TYPES if storage == "ROS1" else TYPES
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            writer.write(connections[topic], round(t * 1e9), data)
    return writer.path


def storage_file(path):
    return next(path.glob("walk.*")) if path.is_dir() else path


def entries_of(path):
    with Bag(path) as bag:
        return list(bag.read([bag.camera_topic(), bag.imu_topic()]))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(tmp_path, form, caplog):
    by_topic = sorted(recording(2), key=lambda entry: entry[0])
    written = [entry for entry in recording(2) if entry[0] != "/chatter"]
    path = record(tmp_path, form, by_topic)
    for given in {path, storage_file(path)}:
        assert is_bag(given)
        entries = entries_of(given)
        assert [entry.topic for entry in entries] == [topic for topic, _, _ in written]
        assert [entry.received_s for entry in entries] == pytest.approx([t for _, _, t in written])
        assert entries[0].value.rows.tolist() == [[START_S, 0.5, 0, 9.8, 0, 0.25, 0]]
        assert entries[1].value.t == START_S
        assert np.array_equal(entries[1].value.gray.ravel(), written[1][1].data)
        assert read_imu(given).t == pytest.approx(START_S + np.arange(100) / 50)
    assert not caplog.text


@pytest.mark.parametrize("form", [form for form in FORMS if form != "ros1-bz2"])
def test_a_cut_bag_gives_its_start_and_says_so(tmp_path, form, caplog):
    path = record(tmp_path, form, recording(10))
    file = storage_file(path)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 10])
    (tmp_path / "walk" / "metadata.yaml").unlink(missing_ok=True)
    t = read_imu(path).t
    assert 150 < len(t) < 450
    assert t == pytest.approx(START_S + np.arange(len(t)) / 50)
    assert caplog.text.count("is cut short") == 1


def test_a_ros1_chunk_that_was_never_closed(tmp_path, caplog):
    content = bytearray(record(tmp_path, "ros1", recording(4)).read_bytes())
    struct.pack_into("<Q", content, content.index(b"index_pos=") + 10, 0)
    struct.pack_into("<II", content, content.index(b"size=") + 5, 0, 0)
    (tmp_path / "live.bag.active").write_bytes(content[: len(content) // 2])
    assert 80 < len(read_imu(tmp_path / "live.bag.active")) < 120
    assert "cut short" in caplog.text


def test_messages_still_in_the_sqlite_log_are_read(tmp_path):
    path = record(tmp_path, "sqlite3", recording(2))
    with closing(sqlite3.connect(storage_file(path), isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute(
            "INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp + 2000000000, data FROM messages"
        )
        shutil.copytree(path, tmp_path / "crashed")
    assert len(read_imu(tmp_path / "crashed")) == 200


def test_parts_are_read_in_time_order_and_a_missing_one_is_named(tmp_path, caplog):
    names = [f"split_{number}.mcap" for number in (9, 10, 11)]
    (tmp_path / "split").mkdir()
    for index, name in enumerate(names[:2]):
        part = record(tmp_path / name, "mcap", recording(1, START_S + index))
        storage_file(part).rename(tmp_path / "split" / name)
    metadata = f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}"
    (tmp_path / "split" / "metadata.yaml").write_text(metadata)
    assert read_imu(tmp_path / "split").t == pytest.approx(START_S + np.arange(100) / 50)
    assert "lacks split_11.mcap" in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        {"compression": mcap.writer.CompressionType.LZ4},
        {"use_chunking": False},
        {"index_types": mcap.writer.IndexType.CHUNK},
        {"index_types": mcap.writer.IndexType.NONE, "use_statistics": False},
    ],
)
@pytest.mark.parametrize("schema_encoding", ["ros2msg", "jsonschema"])
def test_mcap_from_another_writer_with_foreign_types(tmp_path, options, schema_encoding, caplog):
    writer = mcap.writer.Writer(str(tmp_path / "a.mcap"), chunk_size=4000, **options)
    writer.start("ros2")
    imu = writer.register_channel(
        "/imu", "cdr", writer.register_schema("sensor_msgs/msg/Imu", "ros2msg", b"")
    )
    foreign = writer.register_channel(
        "/sonar", "cdr", writer.register_schema("sonar/msg/Ping", schema_encoding, b"{")
    )
    for topic, content, t in recording(2):
        data = bytes(TYPES.serialize_cdr(content, content.__msgtype__))
        writer.add_message(imu if topic == "/phone/imu" else foreign, round(t * 1e9), data, 0)
    writer.finish()
    assert len(read_imu(tmp_path / "a.mcap")) == 100
    assert not caplog.text


@pytest.mark.parametrize("form", ["mcap", "sqlite3", "ros1"])
def test_ten_times_the_length_takes_the_same_memory(tmp_path, form):
    peaks = []
    for seconds in (2, 2, 20):  # the first run loads the message types
        folder = tmp_path / str(len(peaks))
        folder.mkdir()
        path = record(folder, form, recording(seconds, side=400))
        tracemalloc.start()
        with Bag(path) as bag:
            assert sum(1 for _ in bag.read(["/camera/image", "/phone/imu"])) == seconds * 60
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 1.5e6  # the bag grew by 29 MB


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.mcap.zstd"])
@pytest.mark.parametrize("content", [b"", b"not a bag \xff" * 99])
def test_other_files_are_refused(tmp_path, name, content, caplog):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="no readable messages"):
        Bag(tmp_path / name)
    assert not caplog.text


def test_unrelated_bags_in_a_folder_are_not_joined(tmp_path):
    for name in ("monday.bag", "tuesday.bag"):
        record(tmp_path, "ros1", recording(1)).rename(tmp_path / name)
    with pytest.raises(InputError, match=r"monday\.bag, tuesday\.bag"):
        Bag(tmp_path)


def test_damaged_images_are_skipped_but_a_whole_topic_of_them_is_refused(tmp_path, caplog):
    broken = message("sensor_msgs/msg/CompressedImage", format="h264", data=[1, 2])
    with BagWriter(tmp_path / "bag") as writer:
        writer.write("/mostly", broken, 0)
        writer.write_image("/mostly", 1, np.zeros((8, 8, 3), np.uint8))
        writer.write("/never", broken, 2)
    with Bag(tmp_path / "bag") as bag:
        assert [entry.value.t for entry in bag.read(["/mostly"])] == [1]
        assert "skipped 1 damaged" in caplog.text
        with pytest.raises(InputError, match=r"/never.*h264"):
            list(bag.read(["/never"]))


def test_unset_stamps_give_way_to_arrival_times(tmp_path):
    with BagWriter(tmp_path / "bag") as writer:
        for t in np.arange(50) / 50:
            sample = ImuSamples.from_rows(np.array([[0, 0, 0, 9.8, 0, 0, 0]]))
            writer.write_imu("imu", sample, received_s=t + 5)
    assert read_imu(tmp_path / "bag").t == pytest.approx(5 + np.arange(50) / 50)


CALIBRATION = Calibration((32, 24), np.array([[30, 0, 16], [0, 31, 12], [0, 0, 1.0]]), np.ones(5))


@pytest.fixture
def robot_bag(tmp_path):
    rows = np.c_[np.arange(50) / 50, np.tile([0, 0, 9.8, 0, 0, 0.1], (50, 1))]
    depth = {"width": 1, "height": 1, "encoding": "16UC1", "data": [208, 7]}
    with BagWriter(tmp_path / "robot") as writer:
        writer.write_camera_info("camera/color/camera_info", 0, CALIBRATION)
        writer.write_camera_info("camera/depth/camera_info", 0, CALIBRATION)
        red = np.full((24, 32, 3), (0, 0, 200), np.uint8)
        writer.write_image("camera/color/image/compressed", 0.1, red)
        writer.write("camera/depth/image", message("sensor_msgs/msg/Image", **depth), 0.2)
        writer.write_imu("base/imu", ImuSamples.from_rows(rows))
        writer.write_imu("phone/imu", ImuSamples.from_rows(rows[:40]))
        writer.write_pose("person/pose", 0.5, np.array([1, 2, 3]))
        markers = message("visualization_msgs/msg/MarkerArray", markers=[{"text": "carrier"}])
        writer.write("markers", markers, 0.5)
    return tmp_path / "robot"


def test_topics_are_found_by_type(robot_bag):
    with Bag(robot_bag) as bag:
        camera = bag.camera_topic()
        info = bag.camera_info_topic(camera)
        assert (camera, info) == ("/camera/color/image/compressed", "/camera/color/camera_info")
        entries = bag.read([camera, info], depth_topic="camera/depth/image")
        calibration, frame, depth = (entry.value for entry in entries)
    assert np.array_equal(calibration.k, CALIBRATION.k)
    assert (calibration.size, calibration.d.tolist()) == ((32, 24), [1] * 5)
    assert frame.colour(4, 3)[1, 1] == pytest.approx([0, 0, 200], abs=3)
    assert depth.metres.tolist() == [[2.0]]


def test_several_candidates_are_listed(robot_bag):
    assert len(read_imu(robot_bag, topic="phone/imu")) == 40
    for topic in (None, "imu"):
        with pytest.raises(InputError, match="Choose one of: /base/imu, /phone/imu"):
            read_imu(robot_bag, topic=topic)


def test_the_reference_mcap_library_reads_what_is_written(robot_bag):
    with (robot_bag / "robot.mcap").open("rb") as file:
        reader = mcap.reader.make_reader(file, validate_crcs=True)
        [(schema, channel, pose)] = reader.iter_messages("/person/pose")
    assert (schema.name, channel.message_encoding) == ("geometry_msgs/msg/PoseStamped", "cdr")
    assert pose.log_time == 500_000_000
    assert struct.unpack("<7d", pose.data[-56:]) == (1, 2, 3, 0, 0, 0, 1)


def test_ros_itself_decodes_what_is_written(robot_bag):
    serialization = pytest.importorskip("rclpy.serialization")
    from sensor_msgs.msg import Imu

    with (robot_bag / "robot.mcap").open("rb") as file:
        *_, (_, _, last) = mcap.reader.make_reader(file).iter_messages("/phone/imu")
    imu = serialization.deserialize_message(last.data, Imu)
    assert (imu.header.stamp.nanosec, imu.linear_acceleration.z) == (780_000_000, 9.8)


def test_a_bag_is_never_overwritten(robot_bag):
    with pytest.raises(InputError, match="exists already"):
        BagWriter(robot_bag)


def test_a_real_bag_whole_and_cut(shared_data, tmp_path):
    path = shared_data / "bags" / "cougars_SO_bag"
    (tmp_path / "cut.mcap").write_bytes((path / "SO_bag_0.mcap").read_bytes()[:350_000])
    with Bag(path) as whole, Bag(tmp_path / "cut.mcap") as cut:
        rows, start = whole.imu().rows, cut.imu().rows
        with pytest.raises(InputError, match="no camera image topic"):
            whole.camera_topic()
    assert len(rows) == 161
    assert len(start) > 50
    assert np.array_equal(start, rows[: len(start)])
