import numpy as np

from visinertial_ros.vision.frame import Frame


def test_a_bgr_image_gives_brightness_and_colour_at_any_size():
    frame = Frame.from_bgr(1.5, np.full((30, 40, 3), (255, 0, 0), np.uint8))
    assert frame.size == (40, 30)
    assert (frame.gray == 29).all()
    assert frame.colour(8, 6).tolist() == [[[255, 0, 0]] * 8] * 6
