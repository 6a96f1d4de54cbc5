"""MOTChallenge rows, and detections in that form or as JSON lines."""

from itertools import islice

import pytest

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.detections_file import read_detections
from visinertial_ros.recordings.mot_file import read_mot


def written(tmp_path, text, name="gt.txt"):
    (tmp_path / name).write_text(text, "utf-8", newline="")
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        "1,7,10.5,20,30,40,1,-1,-1,-1\n3,8,1,2,3,4,1,-1,-1,-1\n",
        "3, 8, 1, 2, 3, 4\r\n\r\n1.0, 7, 10.5, 20, 30, 40,\r\n",
        "\ufeffWalk 1\nframe;id;x;y;w;h\n1;7;10,5;20;30;40\n;;;;;\n3;8;1;2;3;4",
        " 1  7 10.5 20 30 40\n 3  8    1  2  3  4\n",
    ],
)
def test_rows_as_people_save_them(tmp_path, text):
    boxes = read_mot(written(tmp_path, text))
    assert boxes.frames.tolist() == [0, 2] and boxes.track_ids.tolist() == [7, 8]
    assert boxes.in_frame(0).boxes.tolist() == [[10.5, 20, 40.5, 60]]
    assert not len(boxes.in_frame(1).boxes)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0,1,1,1,1,1", "the frame is 0"),
        ("2,1,10,5,1,1,1", "it has 7 values"),
        ("2,1,nan,1,1,1", "is no box"),
        ("2,1,,1,1,1", "could not convert"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_mot(written(tmp_path, f"1,1,1,1,1,1\n{row}\n"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("det.txt", "2,-1,1,2,9,18,-1\n"),
        ("gt.txt", "2,1,1,2,9,18,1\n2,2,50,50,9,9,0\n"),
        ("d.jsonl", '\n{"frame": 1, "boxes": [[1, 2, 10, 20]]}\n'),
    ],
)
def test_detections_come_with_their_frame(tmp_path, name, text):
    before, found, after = islice(read_detections(written(tmp_path, text, name)), 3)
    assert before is None and after is None
    assert found.boxes.tolist() == [[1, 2, 10, 20]] and found.scores.tolist() == [1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"frame": 1, "boxes": []}\n' * 2, "line 2.*count up"), ("\n", "holds no detections")],
)
def test_json_lines_must_be_in_order(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        list(islice(read_detections(written(tmp_path, text, "d.jsonl")), 9))
