import numpy as np

from visinertial_ros.intake.late_detections import LateDetections
from visinertial_ros.vision.detections import Detections
from visinertial_ros.vision.sightings import SIGHTING

BOX, NEWCOMER = np.array([100.0, 50, 160, 250]), np.array([400.0, 50, 460, 250])


def test_late_boxes_move_as_their_people_have():
    late = LateDetections()
    for t in (0.0, 0.1, 0.2):
        people = np.zeros(1, SIGHTING)
        people["box"], people["torso_flow_pxps"] = BOX + t * np.array([200, 0, 200, 0]), (200, 0)
        late.remember(t, people)
    late.add(0.0, Detections.from_boxes(np.array([BOX, NEWCOMER])))
    np.testing.assert_allclose(late.take(0.3).boxes, [[160, 50, 220, 250], NEWCOMER], atol=0.01)
    assert late.take(0.4) is None


def test_early_boxes_wait_for_their_image():
    late = LateDetections()
    late.add(5.1, Detections.from_boxes(BOX))
    assert late.take(5.0) is None
    np.testing.assert_array_equal(late.take(5.1).boxes, [BOX])


def test_boxes_on_another_clock_are_refused_and_named():
    late = LateDetections()
    late.add(900.0, Detections.from_boxes(BOX))
    assert late.take(5.0) is None
    assert "image's stamp" in late.problem
