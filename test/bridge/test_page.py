"""The page in headless Chromium, whose sensors are emulated below the browser's own events."""

import shutil
import time

import numpy as np
import pytest
from fake_phones import page_batch, times
from playwright.sync_api import expect, sync_playwright
from scipy.spatial.transform import Rotation

from visinertial_ros.bridge.phones import Feedback

ATTITUDE = Rotation.from_euler("ZXY", [70, 50, -35], degrees=True)
ACC_MPS2 = ATTITUDE.inv().apply([0, 0, 9.81])
GYRO_RADPS = ATTITUDE.inv().apply([0, 0, 2.0])  # about the vertical, so gravity stays where it is
PATIENCE_S = 60
QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]
ASKS_LIKE_IOS = """
for (const event of [DeviceMotionEvent, DeviceOrientationEvent]) {
  event.requestPermission = async () => navigator.userActivation.isActive ? "%s" : "denied";
}"""
RECORDS_WAKE_LOCKS = """
window.locks = [];
navigator.wakeLock.request = async () => {
  locks.push({ released: false, release() { this.released = true; } });
  return locks.at(-1);
};"""

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_page(browser):
    context = browser.new_context(
        ignore_https_errors=True, viewport={"width": 375, "height": 667}, is_mobile=True
    )
    errors = []

    def open_at(url, *, sign=1, script=""):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script(script)
        emulate_sensors(context.new_cdp_session(page), sign)
        page.goto(url)
        page.click("#start")
        return page

    yield open_at
    context.close()
    assert not errors


def emulate_sensors(devtools, sign):
    """A sign of 0 is a computer without sensors."""
    readings = {
        "accelerometer": {"xyz": dict(zip("xyz", sign * ACC_MPS2, strict=True))},
        "linear-acceleration": {"xyz": dict.fromkeys("xyz", 0)},
        "gyroscope": {"xyz": dict(zip("xyz", GYRO_RADPS, strict=True))},
        "relative-orientation": {"quaternion": dict(zip("xyzw", ATTITUDE.as_quat(), strict=True))},
    }
    for sensor, reading in readings.items():
        override = {"type": sensor, "enabled": True, "metadata": {"available": sign != 0}}
        devtools.send("Emulation.setSensorOverrideEnabled", override)
        devtools.send("Emulation.setSensorOverrideReadings", {"type": sensor, "reading": reading})


def wait_for_batches(bridge, count):
    wanted, deadline = len(bridge.batches) + count, time.monotonic() + PATIENCE_S
    while len(bridge.batches) < wanted:
        assert time.monotonic() < deadline, "the page sends nothing"
        time.sleep(0.05)


def tell_until_shown(bridge, page, status, headline):
    deadline = time.monotonic() + PATIENCE_S
    while page.text_content("h1") != headline:
        assert time.monotonic() < deadline, page.text_content("main")
        bridge.phones.tell(status)
        time.sleep(0.1)


@pytest.mark.parametrize(
    "phone", [{}, {"sign": -1, "script": ASKS_LIKE_IOS % "granted"}], ids=["android", "ios"]
)
def test_the_page_streams_rep_145_samples(start_bridge, open_page, phone):
    bridge = start_bridge()
    open_page(bridge.invitation.page_url, **phone)
    wait_for_batches(bridge, 5)
    for batch in bridge.batches[:5]:
        assert np.abs(batch.samples.acc - ACC_MPS2).max() < 0.1  # Chromium rounds to that
        assert np.abs(batch.samples.gyro - GYRO_RADPS).max() < 0.002


def test_the_page_shows_the_robots_word_as_text_and_only_while_fresh(start_bridge, open_page):
    bridge = start_bridge()
    page = open_page(bridge.invitation.page_url)
    advice = "<b>Wave</b> the phone"
    tell_until_shown(bridge, page, Feedback("phone", "ambiguous", advice), "Which one are you?")
    assert page.text_content("#advice") == advice
    tell_until_shown(bridge, page, Feedback("phone", "locked"), "The robot sees you")
    expect(page.locator("#advice")).to_contain_text("does not say whether it sees you")


def test_the_page_reconnects_and_keeps_its_frame_even_through_a_reload(start_bridge, open_page):
    bridge = start_bridge()
    page = open_page(bridge.invitation.page_url)
    tell_until_shown(bridge, page, Feedback("phone", "locked"), "The robot sees you")
    bridge.go_offline()
    expect(page.locator("h1")).to_have_text("Reconnecting…")
    bridge.come_back()
    wait_for_batches(bridge, 3)
    page.reload()
    page.click("#start")
    wait_for_batches(bridge, 3)
    assert len({batch.frame_id for batch in bridge.batches}) == 1
    assert (np.diff(np.concatenate([batch.samples.t for batch in bridge.batches])) > 0).all()


def test_the_screen_stays_awake_until_a_long_press_frees_the_name(start_bridge, open_page):
    bridge = start_bridge()
    page = open_page(bridge.invitation.page_url, script=RECORDS_WAKE_LOCKS)
    page.evaluate(
        "for (const e of ['down', 'up']) document.all.stop.dispatchEvent(new Event('pointer' + e))"
    )
    wait_for_batches(bridge, 12)
    assert page.evaluate("locks.map(lock => lock.released)") == [False]
    page.hover("#stop")
    with page.expect_response("**/leave", timeout=PATIENCE_S * 1000):
        page.mouse.down()
    assert page.evaluate("locks.map(lock => lock.released)") == [True]
    assert bridge.phones.report("phone") is None
    page.mouse.up()
    expect(page.locator("h1")).to_have_text("Let the robot find you")
    page.click("#start")
    wait_for_batches(bridge, 1)
    assert bridge.batches[0].frame_id != bridge.batches[-1].frame_id


def test_a_page_that_finds_the_robot_busy_stops_trying(start_bridge, open_page):
    bridge = start_bridge(hold_s=600.0)
    bridge.request("/samples", page_batch(times(0, 1)))
    page = open_page(bridge.invitation.page_url)
    expect(page.locator("#advice")).to_contain_text("busy with another phone")
    expect(page.locator("#start")).to_be_visible()
    assert len(bridge.batches) == 1


@pytest.mark.parametrize(
    ("suffix", "phone", "advice"),
    [
        ("0", {}, "Scan the code again"),
        ("", {"sign": 0}, "gives no motion"),
        ("", {"script": ASKS_LIKE_IOS % "denied"}, "choose Allow"),
    ],
    ids=["old link", "no sensors", "no permission"],
)
def test_the_page_says_why_it_cannot_share(start_bridge, open_page, suffix, phone, advice):
    bridge = start_bridge()
    page = open_page(bridge.invitation.page_url + suffix, **phone)
    expect(page.locator("#advice")).to_contain_text(advice)
    assert not bridge.batches
