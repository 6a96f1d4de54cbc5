import json
import zipfile
from datetime import datetime, timedelta, timezone

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.checks import has_gravity, sample_rate_hz
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.recordings import tables
from visinertial_ros.recordings.imu_file import PLAIN_HEADER, read_imu, write_imu

EPOCH_S = 1_700_000_000
T = np.arange(200) / 50
GRAVITY = np.tile([0.0, 5.886, 7.848], (len(T), 1))
LINEAR = np.sin(11 * T[:, None] + [0, 1, 2]) * [0.5, 1.0, 2.0]
ACC = GRAVITY + LINEAR
GYRO = np.cos(5 * T[:, None] + [0, 1, 2]) * [0.3, 0.2, 0.1]


def text(header, *columns, separator=","):
    rows = np.column_stack([np.asarray(column).astype(str) for column in columns])
    return "\n".join([header.replace(",", separator), *map(separator.join, rows)]) + "\n"


PLAIN = text(PLAIN_HEADER, T, ACC, GYRO)


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def assert_reads_as(path, t=T, acc=ACC, gyro=GYRO, atol=1e-5):
    np.testing.assert_allclose(read_imu(path).rows, np.c_[t, acc, gyro], atol=atol, rtol=0)


def test_what_is_written_is_read_in_the_same_order(tmp_path):
    order = np.random.default_rng(0).permutation(len(T))
    write_imu(tmp_path / "imu.csv", ImuSamples(T - 1, ACC, GYRO)[order])
    assert_reads_as(tmp_path / "imu.csv", T[order] - 1, ACC[order], GYRO[order])


@given(
    separator=st.sampled_from([",", ";", "\t", ", ", "  ", "|"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    before=st.sampled_from(["", "\ufeff", "\n", "Walk 2, time 10:00\n", "# "]),
    after=st.sampled_from(["", "\n\n", "End of log\n"]),
    case=st.sampled_from([str.lower, str.upper]),
    decimal_comma=st.booleans(),
)
def test_csv_as_people_save_it(
    tmp_path_factory, separator, newline, before, after, case, decimal_comma
):
    content = case(text(PLAIN_HEADER, T, ACC, GYRO, separator=separator))
    if decimal_comma and "," not in separator:
        content = content.replace(".", ",")
    content = (before + content + after).replace("\n", newline)
    assert_reads_as(saved(tmp_path_factory.mktemp("csv") / "imu.csv", content))


@pytest.mark.parametrize(
    ("time", "acc", "gyro", "factors"),
    [
        ("Time (s)", "Acceleration {} (m/s^2)", "Gyroscope {} (rad/s)", (1, 1, 1)),
        ("time_ms", "acc_{}_g", "gyro_{}_dps", (1e3, 1 / 9.81, 180 / np.pi)),
        ("Time [µs]", "Accel{} [m/s²]", "Gyro{} [°/s]", (1e6, 1, 180 / np.pi)),
        ("timestamp", "{}_acc", "{}_gyro", (1e3, 1, 1)),
        ("%time", "field.linear_acceleration.{}", "field.angular_velocity.{}", (1e9, 1, 1)),
        ("#timestamp [ns]", "a_RS_S_{} [m s^-2]", "w_RS_S_{} [rad s^-1]", (1e9, 1, 1)),
        ("time", "gF{}", "w{}", (1, 1 / 9.81, 1)),
    ],
)
@pytest.mark.parametrize("start_s", [0, EPOCH_S])
def test_column_names_and_units(tmp_path, time, acc, gyro, factors, start_s):
    header = ",".join(["label", *map(gyro.format, "zyx"), time, *map(acc.format, "xyz")])
    columns = GYRO[:, ::-1] * factors[2], (T + start_s) * factors[0], ACC * factors[1]
    path = saved(tmp_path / "log.csv", text(header, ["walk"] * len(T), *columns))
    assert_reads_as(path, T + start_s)


@pytest.mark.parametrize(
    ("pattern", "start_s"),
    [
        ("%Y-%m-%dT%H:%M:%S.%f%z", 1_700_018_998),
        ("%Y-%m-%d %H:%M:%S.%f", 1_700_006_398),
        ("%H:%M:%S:%f", 86_398),
        ("%m/%d/%Y %I:%M:%S.%f %p", 86_398),
        ("%M:%S.%f", 3598),
    ],
)
def test_clock_times_run_on_past_midnight(tmp_path, pattern, start_s):
    start = datetime(2023, 11, 14, 23, 59, 58, tzinfo=timezone(-timedelta(hours=3.5)))
    times = [(start + timedelta(seconds=t)).strftime(pattern) for t in T]
    assert_reads_as(saved(tmp_path / "a.csv", text(PLAIN_HEADER, times, ACC, GYRO)), T + start_s)


def test_rows_with_holes_stay(tmp_path):
    cells = np.c_[T, ACC, GYRO].astype(str)
    cells[3, 1], cells[5, 0], cells[7, 6] = "", "n/a", "NaN"
    rows = read_imu(saved(tmp_path / "a.csv", text(PLAIN_HEADER, cells))).rows
    assert np.argwhere(np.isnan(rows)).tolist() == [[3, 1], [5, 0], [7, 6]]


def test_what_was_not_recorded_is_not_made_up(tmp_path, caplog):
    path = saved(tmp_path / "a.csv", text("t,ax,ay,az,p,q,r", T, LINEAR, GYRO))
    assert_reads_as(path, acc=LINEAR, gyro=0 * GYRO)
    assert "ignored: p, q, r" in caplog.text


def test_a_row_for_each_reading_of_either_sensor(tmp_path):
    t = np.c_[T, T + 0.001].ravel()
    acc, gyro = np.repeat(ACC, 2, axis=0), np.repeat(GYRO, 2, axis=0)
    content = "\n" + text("time,gFx,gFy,gFz,wx,wy,wz", t[1:], acc[1:] / 9.81, gyro[:-1])
    samples = read_imu(saved(tmp_path / "a.csv", content.replace("\n", ",\n")))
    np.testing.assert_allclose(samples.acc, ACC)
    np.testing.assert_allclose(samples.gyro[1:], GYRO[1:], atol=0.03)


def phyphox(gyro_rows=slice(None)):
    gyro = np.cos(5 * (T[:, None] - 0.007) + [0, 1, 2]) * [0.3, 0.2, 0.1]
    header = '"Time (s)","X ({0})","Y ({0})","Z ({0})"'
    return {
        "Accelerometer.csv": text(header.format("m/s^2"), T, ACC),
        "Linear Accelerometer.csv": text(header.format("m/s^2"), T, LINEAR),
        "Gyroscope.csv": text(header.format("rad/s"), T[gyro_rows] - 0.007, gyro[gyro_rows]),
        "Magnetometer.csv": text(header.format("µT"), T, ACC * 5),
    }


def test_sensors_with_their_own_times_as_zip_folder_and_spreadsheet(tmp_path):
    (tmp_path / "walk").mkdir()
    workbook = openpyxl.Workbook()
    for name, content in phyphox().items():
        saved(tmp_path / "walk" / name, content)
        header, *rows = (line.split(",") for line in content.replace('"', "").splitlines())
        sheet = workbook.create_sheet(name.removesuffix(".csv"))
        for row in [["A title"], header, *([*map(float, row)] for row in rows)]:
            sheet.append(row)
    workbook.save(tmp_path / "walk.xlsx")
    from_a_mac = {f"walk/{name}": content for name, content in phyphox().items()}
    zipped(tmp_path / "walk.zip", from_a_mac | {"__MACOSX/walk/._Gyroscope.csv": "\0\5"})
    for name in ("walk", "walk.zip", "walk.xlsx"):
        assert_reads_as(tmp_path / name, T[:-1], ACC[:-1], GYRO[:-1], atol=1e-3)


def test_a_gap_in_the_gyroscope_is_not_filled_in(tmp_path):
    samples = read_imu(zipped(tmp_path / "a.zip", phyphox(np.r_[:50, 100:200])))
    assert np.flatnonzero(np.isnan(samples.gyro[:, 0])).tolist() == list(range(49, 100))


def sensor_logger(metadata, **sensors):
    times = ((T + EPOCH_S) * 1e9).astype(int), T
    header = "time,seconds_elapsed,z,y,x"
    files = {f"{name}.csv": text(header, *times, xyz[:, ::-1]) for name, xyz in sensors.items()}
    about = {"Metadata.csv": f"version,platform,standardisation\n3,{metadata}\n"}
    return files | {"Annotation.csv": ""} | (about if metadata else {})


@pytest.mark.parametrize(
    ("metadata", "sensors"),
    [
        ("ios,false", {"Accelerometer": -LINEAR, "Gravity": -GRAVITY, "WatchAccelerometer": ACC}),
        ("ios,true", {"Accelerometer": LINEAR, "Gravity": GRAVITY}),
        ("android,false", {"Accelerometer": LINEAR, "Gravity": GRAVITY}),
        ("ios,false", {"Accelerometer": -LINEAR, "AccelerometerUncalibrated": ACC / -9.81}),
        (None, {"Accelerometer": LINEAR, "TotalAcceleration": ACC, "Gravity": GRAVITY}),
        (None, {"AccelerometerUncalibrated": ACC / -9.81}),
        (None, {"AccelerometerUncalibrated": ACC}),
    ],
)
def test_sensor_logger_signs(tmp_path, metadata, sensors):
    files = sensor_logger(metadata, Gyroscope=GYRO, **sensors)
    assert_reads_as(zipped(tmp_path / "a.zip", files), T + EPOCH_S)


def test_one_file_of_an_export_uses_the_metadata_beside_it(tmp_path, caplog):
    for name, content in sensor_logger("ios,", Accelerometer=-LINEAR, Gyroscope=GYRO).items():
        saved(tmp_path / name, content)
    assert_reads_as(tmp_path / "Accelerometer.csv", T + EPOCH_S, LINEAR, 0 * GYRO)
    assert "give its folder" in caplog.text


def test_sensor_logger_json_with_its_stale_first_rows(tmp_path):
    records = [{"sensor": "Metadata", "platform": "ios"}]
    for sensor, values in {
        "Accelerometer": -LINEAR,
        "Gravity": -GRAVITY,
        "Gyroscope": GYRO,
    }.items():
        for t, x, y, z in [(-9999, 0, 0, 0), *np.c_[T, values]]:
            fields = {
                "time": int((t + EPOCH_S) * 1e9),
                "seconds_elapsed": t,
                "z": z,
                "y": y,
                "x": x,
            }
            records.append({"sensor": sensor} | {key: str(v) for key, v in fields.items()})
    assert_reads_as(saved(tmp_path / "a.json", json.dumps(records)), T + EPOCH_S)


REFUSED = {
    "is empty": ("a.csv", ""),
    "no row has numbers": ("a.csv", text(PLAIN_HEADER, T, ACC * np.nan, GYRO)),
    "fewer than two": ("a.csv", PLAIN_HEADER + "\n0,0,0,9.8,0,0,0"),
    "no z column": ("a.csv", text("t,ax,ay,az,gx,gy", T, ACC, GYRO[:, :2])),
    "repeated columns": ("a.csv", text("t,ax,ay,az,ax,ay,az", T, ACC, GYRO)),
    "no time column": ("a.csv", text("ax,ay,az", ACC)),
    "header should be": ("a.csv", PLAIN.partition("\n")[2]),
    "but no acceleration": ("a.csv", text("t,gx,gy,gz", T, GYRO)),
    "its unit": ("a.csv", text("t,ax (counts),ay (counts),az (counts)", T, ACC)),
    "looks like g": ("a.csv", text(PLAIN_HEADER, T, ACC / 9.81, GYRO)),
    "looks like deg/s": ("a.csv", text(PLAIN_HEADER, T, ACC, np.degrees(GYRO))),
    "rate is 5 Hz": ("a.csv", text(PLAIN_HEADER, T * 10, ACC, GYRO)),
    "rate is 1 Hz": ("a.csv", text(PLAIN_HEADER, np.arange(len(T)), ACC, GYRO)),
    "more values than": ("a.csv", PLAIN.replace(".", ",")),
    "thousands": (
        "a.csv",
        text("t,ax,ay,az", [f"{t * 1e3:_.0f}".replace("_", ".") for t in T], ACC),
    ),
    "not a plain number": ("a.csv", text("t,ax,ay,az", [f"{t} s" for t in T], ACC)),
    "not UTF-8": ("a.csv", PLAIN.encode("utf-16")),
    "not valid JSON": ("a.json", "[" * 100_000),
    "list of records": ("a.json", "{}"),
    "damaged": ("a.zip", "PK"),
    "not what its name says": ("a.xlsx", PLAIN),
    "Metadata.csv is missing": ("a.zip", sensor_logger(None, Accelerometer=LINEAR)),
    "covers only 1.0 s": ("a.zip", phyphox(slice(51))),
    "same sensor": ("a.zip", {"monday.csv": PLAIN, "tuesday.csv": PLAIN}),
    "must hold CSV": ("a.zip", {"photo.jpg": ""}),
    "limit of 100": ("a.zip", {f"{number}.csv": "" for number in range(101)}),
}


@pytest.mark.parametrize("words", REFUSED)
def test_refusals_name_the_file_and_the_cause(tmp_path, words):
    name, content = REFUSED[words]
    path = (zipped if isinstance(content, dict) else saved)(tmp_path / name, content)
    with pytest.raises(InputError, match=f"{name}: .*{words}"):
        read_imu(path)


def test_size_is_limited_before_and_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 2**20)
    large = PLAIN + "\n" * 2**21
    for path in saved(tmp_path / "a.csv", large), zipped(tmp_path / "a.zip", {"a.csv": large}):
        with pytest.raises(InputError, match="over the limit of 1 MiB"):
            read_imu(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        read_imu(tmp_path / "gone.csv")


@pytest.mark.parametrize(
    ("name", "rate_hz", "gravity", "first"),
    [
        ("phyphox/acc_comma.zip", 199, True, [-0.06, 0.01, 9.62, 0, 0, 0]),
        ("phyphox/android_comma", 100, True, [-1.94, 3.59, 9.2, -0.03, 0.04, 0.32]),
        ("phyphox/ios_comma_gait", 50, True, [8.84, -2.57, 1.58, 0.15, -0.03, 0.17]),
        ("phyphox/ios_semicolon/Accelerometer.csv", 101, True, [-0.01, 0.68, 9.93, 0, 0, 0]),
        ("phyphox/linacc_comma.zip", 100, False, [-0.01, 0, 0, 0, 0, 0]),
        ("phyphox/linacc_crlf.csv", 100, False, [-0.35, -0.5, 0.43, 0, 0, 0]),
        ("phyphox/tab", 100, False, [0.62, -0.16, 0.58, 0, 0, 0]),
        ("physics_toolbox/linacc_pocket_walk.csv", 201, False, [0.26, -0.32, 0.17, 0, 0, 0]),
        ("physics_toolbox/multi_record.csv", 15, True, [-0.47, 4.95, 7.91, -0.16, -0.5, 0.13]),
        ("sensor_logger/android_acc_only.zip", 100, True, [-0.4, 4.37, 8.77, 0, 0, 0]),
        ("sensor_logger/ios.zip", 100, True, [1, -0.53, 9.72, -0.01, -0.05, 1.54]),
        ("sensor_logger/ios_uncalibrated", 100, True, [-0.65, 2.57, 9.13, 0.06, -0.17, 0.01]),
    ],
)
def test_real_exports(shared_data, name, rate_hz, gravity, first):
    samples = read_imu(shared_data / "phone-exports" / name)
    assert np.isfinite(samples.rows).all()
    assert round(sample_rate_hz(samples.t)) == rate_hz
    assert has_gravity(samples.acc) == gravity
    assert samples.rows[0, 1:] == pytest.approx(first, abs=0.01)


@pytest.mark.parametrize(
    ("name", "lack"),
    [
        ("phone-exports/phyphox/ios_semicolon", "gyroscope covers only 3.1 s"),
        ("phone-exports/phyphox/pendulum.xls", "no acceleration"),
        ("phone-exports/sensor_logger/export.json", "rate is 9.96 Hz"),
        ("bags/cougars_SO_bag", "at least 15 Hz"),
        ("bags/cougars_SO_bag/SO_bag_0.mcap", "at least 15 Hz"),
    ],
)
def test_real_recordings_that_lack_something(shared_data, name, lack):
    with pytest.raises(InputError, match=lack):
        read_imu(shared_data / name)
