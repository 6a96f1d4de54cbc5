import math

import pytest

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.labels_file import Span, read_labels

LABELS = """\
format: 1
recording: walk.mp4
boxes: tracks.txt
phones:
  - imu: walk.zip
    carried_by:
      - {track: 3, until_s: 12.5}
      - {track: 7, from_s: 14}
"""


def test_spans_are_open_ended(tmp_path):
    (tmp_path / "labels.yaml").write_text(LABELS, "utf-8-sig", newline="\r\n")
    (phone,) = read_labels(tmp_path / "labels.yaml").phones
    assert phone.carried_by == [Span(3, 0, 12.5), Span(7, 14, math.inf)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format: 1", "format: 2", r"\$.format"),
        ("until_s", "until", "unknown field `until`"),
        ("12.5", "12,5", r"carried_by\[0\]"),
        ("from_s: 14", "from_s: 10", "3 and 7 carry it at the same time"),
        ("from_s: 14", "from_s: 14, until_s: 13", "less than"),
        ("imu: walk.zip", "imu: walk.zip\n    topic: imu", "either"),
        ("boxes: tracks.txt", "boxes: a\nboxes: b", "duplicate key"),
        ("walk.mp4", "!!python/name:os.getcwd ''", "constructor"),
        ("walk.mp4", "x" * 70_000, "over the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_slip_is_named_in_one_line(tmp_path, old, new, cause):
    (tmp_path / "labels.yaml").write_text(LABELS.replace(old, new))
    with pytest.raises(InputError, match=cause) as refusal:
        read_labels(tmp_path / "labels.yaml")
    assert "\n" not in str(refusal.value)
