import re
import shutil
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright
from small_scene import phone, saved, scene

from visinertial_ros.matching.match import NO_IMU, Match, State
from visinertial_ros.offline.locate import locate
from visinertial_ros.offline.report.chart import Axis
from visinertial_ros.offline.report.history import Thinned
from visinertial_ros.offline.results import PhoneSummary

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    logs = [saved(out / f"{MARKUP}.csv", phone().shifted(3.3)), scene() / "stranger.csv"]
    locate(scene() / "video.mp4", logs, out, detections=scene() / "detections.jsonl", video=False)
    return out / "report.html"


def test_in_a_browser_it_stands_alone_and_names_stay_text(report):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.set_viewport_size({"width": 400, "height": 800})
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(report.as_uri(), timeout=90_000)
        assert len(requests) == 1 and not complaints
        assert page.locator("h2").all_inner_texts() == [MARKUP, "stranger"]
        assert set(page.evaluate("[...document.images].map(i => i.naturalWidth)")) == {480}
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        found, missed = page.locator("section").all()
        assert found.locator("svg").count() == 3 and found.locator("rect.locked").count()
        assert not found.locator(".why").count() and not missed.locator("rect.locked").count()
        assert "Nobody moved enough like the phone" in missed.locator(".why").inner_text()


def test_the_phones_signal_lies_on_its_carriers(report):
    chart = re.search(r'aria-label="The vertical speed.*?</svg>', report.read_text(), re.S)[0]
    torso, felt = (
        dict(re.findall(r"([\d.]+),([\d.]+)", path))
        for path in re.findall(r'class="line \w+" d="(.*?)"', chart)
    )
    both = np.array([(torso[x], felt[x]) for x in torso.keys() & felt.keys()], float)
    assert len(both) > 60 and np.corrcoef(both.T)[0, 1] > 0.8


@pytest.mark.parametrize(
    ("match", "reason"),
    [
        (NO_IMU, "no samples for 100%"),
        (Match(State.SEARCHING), "in view for only 0.0 s"),
        (Match(State.AMBIGUOUS, probabilities={1: 0.2}, advice="It is still."), "It is still."),
    ],
)
def test_why_there_was_no_lock(match, reason):
    summary = PhoneSummary()
    for t in range(10):
        summary.add(match, t)
    assert reason in summary.why_no_lock


@given(st.integers(20, 5000))
def test_thinning_stays_bounded_and_even_over_the_whole_run(frames):
    kept = Thinned(10, 0.1)
    for index in range(frames):
        kept.add(index / 10, None)
    times = [t for t, _ in kept.items] + [frames / 10]
    assert 5 <= len(kept.items) <= 10 and times[0] == 0
    assert max(later - earlier for earlier, later in pairwise(times)) <= frames / 10 / 4


@given(st.floats(-100, 100), st.floats(0.05, 4000))
def test_ticks_are_where_their_labels_say(low, span):
    ticks = Axis("", low, low + span, 0, 900).ticks(55)
    assert len(ticks) >= 5
    for at, label in ticks:
        assert at == pytest.approx((float(label) - low) / span * 900, abs=0.1)
