"""The bridge's HTTP interface.

The page posts batches and is answered with feedback. It uses no WebSocket, because iOS does not
extend to one the exception that its user has made for a self-signed certificate.
"""

import asyncio
import hmac
import math
import time
from dataclasses import asdict
from importlib.resources import files

from aiohttp import web

from visinertial_ros.bridge.phones import Paused, Phones, Refused
from visinertial_ros.bridge.protocol import read_page, read_sensor_logger
from visinertial_ros.bridge.session import TooFast
from visinertial_ros.errors import InputError

MAX_BODY_BYTES = 2**21  # a second of all Sensor Logger's motion sensors at 500 Hz is a third of it
BODY_TIMEOUT_S = 10.0
SHOWN_BY_SENSOR_LOGGER = 499
REFUSAL_NEWS_S = 10.0
PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class WrongToken(InputError):
    """The request does not know the secret."""


class TooLarge(InputError):
    """The request's body is over the limit of size or time."""


PAGE_STATUS = {WrongToken: 403, Refused: 409, TooLarge: 413, TooFast: 429, Paused: 503}


class Routes:
    """Checks each request's token before reading its body, and hands it to `phones`."""

    def __init__(self, phones: Phones, *, page_token: str, push_token: str) -> None:
        self._phones = phones
        self._page_token = page_token
        self._push_token = push_token
        self._refusal = (-math.inf, "")

    @property
    def recent_refusal(self) -> str:
        """Why a request was turned away in the last seconds, or ""."""
        when_s, reason = self._refusal
        return reason if time.monotonic() - when_s < REFUSAL_NEWS_S else ""

    def application(self, *, with_page: bool) -> web.Application:
        """Sensor Logger's route, and the page's if asked for."""
        application = web.Application(client_max_size=MAX_BODY_BYTES)
        application.router.add_post("/push/{token}", self._push)
        if with_page:
            application.router.add_post("/{action:samples|leave}", self._from_page)
            application.add_routes(web.get(path, _page_file) for path in PAGE_FILES)
        return application

    async def _from_page(self, request: web.Request) -> web.Response:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            _require(token, self._page_token, "This link is out of date. Scan the code again.")
            upload = read_page(await _body(request))
            if request.match_info["action"] == "leave":
                self._phones.leave(upload)
                return web.json_response({})
            return web.json_response(asdict(self._phones.receive(upload)))
        except InputError as error:
            return self._refuse(error, PAGE_STATUS.get(type(error), 400))

    async def _push(self, request: web.Request) -> web.Response:
        token = request.match_info["token"]
        try:
            _require(token, self._push_token, "The push URL is wrong or out of date.")
            upload = read_sensor_logger(await _body(request))
            if upload and (feedback := self._phones.receive(upload)).state == "problem":
                return web.Response(status=SHOWN_BY_SENSOR_LOGGER, text=feedback.advice)
            return web.Response(text="OK")
        except InputError as error:
            return self._refuse(error, SHOWN_BY_SENSOR_LOGGER)

    def _refuse(self, error: InputError, status: int) -> web.Response:
        self._refusal = (time.monotonic(), str(error))
        return web.Response(status=status, text=str(error))


async def _page_file(request: web.Request) -> web.Response:
    name, content_type = PAGE_FILES[request.path]
    text = (files("visinertial_ros.bridge") / "page" / name).read_text(encoding="utf-8")
    return web.Response(text=text, content_type=content_type, headers=PAGE_HEADERS)


def _require(given: str, token: str, otherwise: str) -> None:
    if not (given.isascii() and hmac.compare_digest(given, token)):
        raise WrongToken(otherwise)


async def _body(request: web.Request) -> bytes:
    try:
        return await asyncio.wait_for(request.read(), BODY_TIMEOUT_S)
    except (web.HTTPRequestEntityTooLarge, asyncio.TimeoutError) as error:
        raise TooLarge(
            f"A batch may take {MAX_BODY_BYTES >> 20} MiB and {BODY_TIMEOUT_S:g} s to send. "
            "Switch off other sensors, or shorten the batch period."
        ) from error
    except ConnectionError as error:  # the phone has walked out of range in mid-request
        raise web.HTTPBadRequest from error
