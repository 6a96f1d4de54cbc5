"""Puts the report together: one file, with no scripts and nothing to fetch."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from visinertial_ros.localizer_settings import LocalizerSettings
from visinertial_ros.matching.match import State
from visinertial_ros.offline.replay import Step
from visinertial_ros.offline.report import charts
from visinertial_ros.offline.report.history import History
from visinertial_ros.offline.results import PhoneSummary
from visinertial_ros.overlay import annotated

JPEG_QUALITY = 70


def report_page(
    title: str,
    history: History,
    summaries: Mapping[str, PhoneSummary],
    settings: LocalizerSettings,
    *,
    video: str | None,
) -> str:
    """`video` names the annotated video that lies beside the page, if there is one."""
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    shown = [step for _, step in history.key_frames.items] or [history.last]
    shown += history.lock_frames.values()
    return templates.get_template("page.html").render(
        title=title,
        last=history.last,
        video=video,
        settings=settings,
        states=list(State),
        phones=[_section(phone, summary, history) for phone, summary in summaries.items()],
        pictures=[
            _picture(step, history) for _, step in sorted({s.index: s for s in shown}.items())
        ],
    )


def _section(phone: str, summary: PhoneSummary, history: History) -> dict[str, Any]:
    timeline, excerpt = history.timeline.items, history.excerpts.get(phone)
    styles = charts.track_styles(timeline, phone)
    return {
        "name": phone,
        "summary": summary,
        "styles": styles,
        "excerpt": excerpt,
        "probability": charts.probability_chart(timeline, phone, styles),
        "bob": excerpt and charts.bob_chart(excerpt, styles.get(excerpt.track_id, "other")),
        "paths": charts.path_chart(timeline, phone, styles),
    }


def _picture(step: Step, history: History) -> dict[str, Any]:
    image = annotated(step.frame, step.localization)
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return {
        "t": step.t,
        "jpeg": b64encode(jpeg.tobytes()).decode(),
        "locks": [phone for phone, first in history.lock_frames.items() if first is step],
    }
