from visinertial_ros.intake.devices import Devices


def test_alternating_devices_give_one_stream():
    devices = Devices()
    heard = [name for i, name in enumerate("ab" * 500) if devices.listens_to(name, i / 50)]
    assert heard == ["a"] + ["b"] * 500
    assert (devices.changes, devices.rival) == (1, "a")


def test_alternating_batches_do_too():
    devices = Devices()
    for second in range(10):
        for name in "ab":
            for i in range(50):
                devices.listens_to(name, second + i / 50)
    assert (devices.current, devices.changes) == ("b", 1)


def test_a_replaced_device_returns_once_the_other_is_silent():
    devices = Devices()
    assert devices.listens_to("a", 0) and devices.listens_to("b", 1)
    assert [devices.listens_to("a", t) for t in (2, 4, 5.5)] == [False, False, True]
    assert devices.rival is None


def test_a_rival_that_has_gone_is_no_longer_reported():
    devices = Devices()
    for t, name in enumerate("aba" + "b" * 5):
        devices.listens_to(name, t)
    assert devices.rival is None
