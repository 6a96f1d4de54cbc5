"""The charts of one phone."""

from collections import defaultdict
from itertools import groupby

import numpy as np
from scipy.signal import butter, sosfiltfilt

from visinertial_ros.inertial.levelling import ACC, Leveller
from visinertial_ros.inertial.resampling import Resampler
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localization
from visinertial_ros.offline.report.chart import Chart
from visinertial_ros.offline.report.history import Excerpt
from visinertial_ros.ticks import TICK_RATE_HZ
from visinertial_ros.vision.position import STATURE_M

Timeline = list[tuple[float, Localization]]

WIDTH_PX = 900
MAP_PX = (520, 360)
TO_PAGE = np.array([[0, 1], [-1, 0]])  # from ahead and left, to right and up
TIME = "seconds from the first frame"
NAMED_TRACKS = 6  # as many as there are colours; the others are grey
MAX_TRACKS = 200
STEP_BAND_HZ = (0.8, 3.5)  # from a stroll to a run


def track_styles(timeline: Timeline, phone: str) -> dict[int, str]:
    """The CSS class of each track to draw, likeliest carrier first."""
    peaks: dict[int, float] = defaultdict(float)
    for _, localization in timeline:
        probabilities = localization.matches[phone].probabilities
        for key in localization.places:
            peaks[key] = max(peaks[key], probabilities.get(key, 0))
    ranked = sorted(peaks, key=lambda key: -peaks[key])[:MAX_TRACKS]
    return {key: f"c{rank}" if rank < NAMED_TRACKS else "other" for rank, key in enumerate(ranked)}


def probability_chart(timeline: Timeline, phone: str, styles: dict[int, str]) -> Chart:
    t = [t for t, _ in timeline]
    matches = [localization.matches[phone] for _, localization in timeline]
    chart = Chart((TIME, 0, max(t[-1], 0.1)), ("probability, %", 0, 100), (WIDTH_PX, 170))
    start = 0
    for state, run in groupby(match.state for match in matches):
        end = start + len(list(run))
        chart.band(t[start], t[min(end, len(t) - 1)], state.value)
        start = end
    for key, style in reversed(styles.items()):
        percent = [100 * match.probabilities.get(key, np.nan) for match in matches]
        chart.line(t, percent, style)
    return chart


def path_chart(timeline: Timeline, phone: str, styles: dict[int, str]) -> Chart:
    """Seen from above, with x up the page and y to its left. Metres are as long either way."""
    frame_id = timeline[-1][1].viewpoint.frame_id  # TF may have come up during the run
    frames = [seen for _, seen in timeline if seen.viewpoint.frame_id == frame_id]
    camera_m = np.array([seen.viewpoint.position_m[:2] for seen in frames]) @ TO_PAGE
    paths_m = {key: np.full((len(frames), 2), np.nan) for key in styles}
    for row, seen in enumerate(frames):
        for key in seen.places.keys() & styles.keys():
            paths_m[key][row] = seen.places[key].position_m[:2] @ TO_PAGE
    # A stray box must not set the scale.
    low_m, high_m = np.nanpercentile(np.vstack([camera_m, *paths_m.values()]), [0.2, 99.8], axis=0)
    half_m = np.multiply(MAP_PX, max((high_m - low_m + 2) / MAP_PX)) / 2
    (left, near), (right, far) = (low_m + high_m) / 2 + [-half_m, half_m]
    chart = Chart(("metres", left, right), ("metres", near, far), MAP_PX)
    chart.line(camera_m[:, 0], camera_m[:, 1], "camera", "camera")
    carriers = np.array([seen.matches[phone].track_id for seen in frames])
    for key, style in reversed(styles.items()):
        right_m, ahead_m = paths_m[key].T
        chart.line(right_m, ahead_m, f"{style} thin", "" if style == "other" else f"#{key}")
        chart.line(right_m, np.where(carriers == key, ahead_m, np.nan), f"{style} thick")
    return chart


def bob_chart(excerpt: Excerpt, style: str) -> Chart | None:
    """The vertical speed of phone and torso. None if too little was measured."""
    first_s, (last_s, last) = excerpt.frames[0][0], excerpt.frames[-1]
    t = np.arange(first_s, last_s, 1 / TICK_RATE_HZ)
    if len(t) < TICK_RATE_HZ:
        return None
    phone_mps = _phone_rise_mps(excerpt.samples.shifted(last_s - last.t - excerpt.offset_s), t)
    torso_mps = _torso_rise_mps(excerpt, t)
    bobs_mps = [_in_step_band(speed) for speed in (torso_mps, phone_mps)]
    top_mps = 1.1 * float(np.nanmax(np.abs([*bobs_mps[0], *bobs_mps[1], 0.05])))
    chart = Chart((TIME, first_s, last_s), ("upwards, m/s", -top_mps, top_mps), (WIDTH_PX, 170))
    for bob_mps, line_style in zip(bobs_mps, (style, "phone"), strict=True):
        chart.line(t, bob_mps, line_style)
    return chart if chart.lines else None


def _phone_rise_mps(imu: ImuSamples, t: np.ndarray) -> np.ndarray:
    rise_mps, resampler = np.full(len(t), np.nan), Resampler(TICK_RATE_HZ)
    nearby = imu[(imu.t > t[0] - 2) & (imu.t < t[-1] + 1)]  # the attitude needs time to settle
    for block in resampler.push(nearby) + resampler.flush():
        if block.restarted:
            leveller, speed_mps = Leveller(), np.zeros(1)
        up_mps2 = leveller.update(block.acc, block.gyro)[:, ACC.stop - 1]
        speed_mps = speed_mps[-1] + np.cumsum([0, *up_mps2]) / TICK_RATE_HZ
        ends_s = (block.first_tick + len(block.acc) + np.arange(-len(up_mps2), 1)) / TICK_RATE_HZ
        inside = (t >= ends_s[0]) & (t <= ends_s[-1])
        rise_mps[inside] = np.interp(t[inside], ends_s, speed_mps)
    return rise_mps


def _torso_rise_mps(excerpt: Excerpt, t: np.ndarray) -> np.ndarray:
    rises_mps = []
    for _, seen in excerpt.frames[1:]:
        person = seen.people[seen.people["track_id"] == excerpt.track_id]
        person = person[person["flow_quality"] > 0]
        rise = -person["torso_flow_pxps"][:, 1] / person["stature_px"] * STATURE_M
        rises_mps.append(rise[0] if len(rise) else np.nan)
    middles_s = np.convolve([t for t, _ in excerpt.frames], [0.5, 0.5], "valid")
    return np.interp(t, middles_s, rises_mps)  # flow is the mean between two frames


def _in_step_band(signal: np.ndarray) -> np.ndarray:
    known = np.isfinite(signal)
    if not known.any():
        return signal
    bridged = np.interp(np.arange(len(signal)), np.flatnonzero(known), signal[known])
    band = butter(2, STEP_BAND_HZ, "bandpass", fs=TICK_RATE_HZ, output="sos")
    return np.where(known, sosfiltfilt(band, bridged), np.nan)
