import threading

import pytest

from visinertial_ros.ros.worker import Worker


def test_while_busy_old_images_are_dropped_and_no_sample_is():
    worker, done = Worker(), []
    busy, go_on, finished = threading.Event(), threading.Event(), threading.Event()
    worker.put_newest("image", lambda: (busy.set(), go_on.wait()))
    busy.wait()
    for i in range(100):
        worker.put(lambda i=i: done.append(i))
        worker.put_newest("image", lambda i=i: (done.append(f"image {i}"), finished.set()))
    worker.put_newest("depth", lambda: done.append("depth"))
    go_on.set()
    finished.wait()
    worker.close()
    assert done == [*range(100), "depth", "image 99"]
    assert worker.dropped["image"] == 99


def test_a_failure_reaches_the_node():
    worker, started = Worker(), threading.Event()
    worker.put_newest("image", lambda: (started.set(), 1 / 0))
    started.wait()
    worker.close()
    with pytest.raises(ZeroDivisionError):
        worker.check()
