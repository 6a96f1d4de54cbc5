"""`visinertial locate` on a video: what it writes, and what it refuses."""

import shutil

import av
import numpy as np
import pytest
from click.testing import CliRunner
from small_scene import FRAMES, json_lines, phone, pictures, saved, scene

from visinertial_ros.cli.main import main
from visinertial_ros.evaluation.against_truth import share_on_carrier
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.offline.locate import locate
from visinertial_ros.recordings.mot_file import read_mot
from visinertial_ros.recordings.video import Video, VideoWriter


def run(*arguments):
    return CliRunner().invoke(main, ["locate", *map(str, arguments)], catch_exceptions=False)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def carriers(out, imus, video=None, **options):
    options.setdefault("detections", scene() / "detections.jsonl")
    return locate(video or scene() / "video.mp4", imus, out, video=False, **options)


def right_share(out):
    return share_on_carrier(out / "result.jsonl", scene() / "truth.jsonl")


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("first")
    phones = [f"--imu={scene() / name}.csv" for name in ("phone1", "phone2", "stranger")]
    result = run(
        scene() / "video.mp4", *phones, "--detections", scene() / "detections.jsonl", "--out", out
    )
    assert result.exit_code == 0, result.output
    return out, result.output


@pytest.fixture
def clip(tmp_path):
    """The first second, for tests that need no lock."""
    with VideoWriter(tmp_path / "clip.mp4", (480, 270)) as video:
        for t, image in pictures()[:15]:
            video.write(t, image)
    return [
        tmp_path / "clip.mp4",
        "--imu",
        scene() / "phone1.csv",
        "--detections",
        scene() / "detections.jsonl",
    ]


def test_each_phone_gets_a_line_per_frame_and_only_its_own_carrier(first_run):
    out, output = first_run
    records = json_lines(out / "result.jsonl")
    locked = [record for record in records if record["state"] == "locked"]
    assert len(records) == 3 * FRAMES
    assert [record["t"] for record in records[::3]] == pytest.approx(
        np.arange(FRAMES) / 15, abs=1e-3
    )
    assert {record["phone"] for record in locked} == {"phone1", "phone2"}
    assert all((r["box"] is None) == (r["state"] != "locked") for r in records)
    assert right_share(out) > 0.97
    assert "phone1: locked after" in output and "stranger: no lock." in output


def test_the_video_and_the_tracks_cover_the_same_frames(first_run):
    out, _ = first_run
    with Video(out / "annotated.mp4") as video:
        assert sum(1 for _ in video) == FRAMES
    record = json_lines(out / "result.jsonl")[3 * 40]
    tracks = read_mot(out / "tracks.txt").in_frame(40)
    assert tracks.track_ids.tolist() == [person["track_id"] for person in record["people"]]
    assert tracks.boxes == pytest.approx(np.array([p["box"] for p in record["people"]]), abs=0.21)


@pytest.mark.parametrize("waited_s", [9.0, 28.5])
def test_a_log_that_was_started_earlier_is_aligned_by_the_motion(tmp_path, waited_s):
    walk = phone()
    t = np.arange(0, waited_s, 0.01)
    waiting = ImuSamples(t, np.tile(walk.acc.mean(axis=0), (len(t), 1)), np.zeros((len(t), 3)))
    log = ImuSamples.from_rows(np.vstack([waiting.rows, walk.shifted(waited_s).rows]))
    summary = carriers(tmp_path, saved(tmp_path / "phone1.csv", log))["phone1"]
    assert summary.offset_s == pytest.approx(waited_s, abs=0.06)
    assert right_share(tmp_path) > 0.97


def test_a_dated_log_that_was_started_later_is_aligned_too(tmp_path):
    walk = phone()
    log = saved(tmp_path / "phone1.csv", walk[walk.t >= 1.5].shifted(1.8e9))
    assert carriers(tmp_path, log)["phone1"].offset_s == pytest.approx(1.8e9, abs=0.06)


def test_an_offset_replaces_the_search(tmp_path):
    log = saved(tmp_path / "phone1.csv", phone().shifted(500))
    assert carriers(tmp_path, log, offset_s=500.4)["phone1"].offset_s == pytest.approx(
        500, abs=0.06
    )
    assert carriers(tmp_path, log, offset_s=495)["phone1"].first_lock_s is None


def test_a_phones_sideways_video_with_an_uneven_frame_rate(tmp_path):
    """Outside boxes are in the upright picture, so the lock also shows which way it was turned."""
    kept = [index for index in range(FRAMES) if index < 60 or index % 3 != 1]
    with av.open(str(tmp_path / "phone.mp4"), "w") as container:
        stream = container.add_stream(
            "libx264", rate=15, options={"crf": "16", "preset": "ultrafast"}
        )
        stream.codec_context.width, stream.codec_context.height = 270, 480
        stream.set_display_rotation(-90)
        for index in kept:
            sideways = np.ascontiguousarray(np.rot90(pictures()[index][1]))
            picture = av.VideoFrame.from_ndarray(sideways, "bgr24")
            picture.pts = index
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    truth = json_lines(scene() / "truth.jsonl")
    rows = [
        f"{number},-1,{x1},{y1},{x2 - x1},{y2 - y1}\n"
        for number, index in enumerate(kept, 1)
        for x1, y1, x2, y2 in (p["box"] for p in truth[index]["people"] if p["in_sight"] > 0.5)
    ]
    (tmp_path / "det.txt").write_text("".join(rows))
    summary = carriers(
        tmp_path, scene() / "phone1.csv", tmp_path / "phone.mp4", detections=tmp_path / "det.txt"
    )["phone1"]
    records = json_lines(tmp_path / "result.jsonl")
    locked = next(record for record in records if record["box"])
    assert [record["t"] for record in records] == pytest.approx(np.divide(kept, 15), abs=1e-3)
    assert summary.offset_s == pytest.approx(0, abs=0.06)
    assert locked["box"] == pytest.approx(truth[kept[locked["frame"]]]["people"][0]["box"], abs=15)


def _log(change):
    def arguments(folder):
        rows = change(phone().rows.copy())
        return [
            scene() / "video.mp4",
            "--imu",
            saved(folder / "bad.csv", ImuSamples.from_rows(rows)),
        ]

    return arguments


def _file(name, content, *before):
    def arguments(folder):
        (folder / name).write_bytes(content() if callable(content) else content)
        return [*(scene() / a if "." in a else a for a in before), folder / name]

    return arguments


def _video(content):
    return _file("bad.mp4", content, "--imu", "phone1.csv")


def _with_nan(rows):
    rows[50, 2] = np.nan
    return rows


BAD_INPUTS = {
    "cannot be read as a video": _video(b"not a video"),
    "cut short": _video(lambda: (scene() / "video.mp4").read_bytes()[:60_000]),
    "acceleration": _file("bad.csv", b"t,gx,gy,gz\n0,0,0,0\n0.01,0,0,0\n", "video.mp4", "--imu"),
    "does not overlap": _log(lambda rows: rows + np.eye(7)[0] * 1000),
    "NaN": _log(_with_nan),
    "looks like g": _log(lambda rows: rows / [1, 9.81, 9.81, 9.81, 1, 1, 1]),
    "deg/s": _log(lambda rows: rows * [1, 1, 1, 1, 57.3, 57.3, 57.3]),
    "add --imu": lambda _: [scene() / "video.mp4"],
    "given twice": lambda _: [scene() / "video.mp4", *["--imu", scene() / "phone1.csv"] * 2],
    "not a bag": lambda _: [scene() / "video.mp4", "--imu-topic", "imu"],
    "holds no bag": lambda folder: [folder],
    "number of seconds": lambda _: [
        scene() / "bag",
        "--imu",
        scene() / "phone1.csv",
        "--offset=nan",
    ],
    "line 2": _file("d.jsonl", b'{"frame": 3, "boxes": []}\n{"frame": 9}', "bag/.", "--detections"),
}


@pytest.mark.parametrize("cause", BAD_INPUTS)
def test_bad_input_gets_one_message_and_leaves_earlier_results(first_run, tmp_path, cause):
    out = shutil.copytree(first_run[0], tmp_path / "out")
    before = contents(out)
    result = run(
        "--detections",
        scene() / "detections.jsonl",
        *BAD_INPUTS[cause](tmp_path),
        "--out",
        out,
        "--no-video",
    )
    assert result.exit_code == 1
    assert cause in result.output and len(result.output.splitlines()) == 1
    assert contents(out) == before


def test_what_an_earlier_run_wrote_is_neither_lost_nor_passed_off_as_new(clip, tmp_path, caplog):
    out = tmp_path / "out"
    for number in (1, 2):
        run(*clip, "--out", out, "--bag")
        video = (out / "annotated.mp4").read_bytes()
        run(*clip, "--out", out, "--no-video")
        assert (out / f"earlier-{number}-annotated.mp4").read_bytes() == video
    assert sorted(path.name for path in out.glob("[!e]*")) == [
        "report.html",
        "result.jsonl",
        "tracks.txt",
    ]
    assert len(list(out.glob("earlier-*"))) == 4
    assert "annotated.mp4" not in (out / "report.html").read_text()
    assert "now named earlier-1-result_bag" in caplog.text


def test_an_input_is_never_replaced_by_a_result(clip, tmp_path):
    video = clip[0].rename(tmp_path / "annotated.mp4")
    before = contents(tmp_path)
    assert "would replace the input" in run(video, *clip[1:], "--out", tmp_path).output
    assert contents(tmp_path) == before


def test_logs_with_one_name_are_told_apart_by_their_folders(clip, tmp_path):
    logs = [tmp_path / name / "Raw Data.csv" for name in ("left", "right")]
    for log in logs:
        log.parent.mkdir()
        saved(log, phone())
    assert list(carriers(tmp_path, logs, clip[0])) == ["left/Raw Data.csv", "right/Raw Data.csv"]
