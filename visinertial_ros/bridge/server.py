"""The web server, in a thread of its own."""

import asyncio
import logging
import os
import secrets
import socket
import ssl
import threading
from contextlib import AsyncExitStack
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from visinertial_ros.bridge.certificate import fingerprint, self_signed, tls_context
from visinertial_ros.bridge.invitation import Invitation, own_addresses
from visinertial_ros.bridge.phones import Phones
from visinertial_ros.bridge.routes import Routes
from visinertial_ros.bridge.settings import BridgeSettings
from visinertial_ros.errors import InputError

MAX_CONNECTIONS = 128  # browsers open up to six each; an eighth of the usual limit on open files
IDLE_S = 15.0
SHUTDOWN_S = 0.2
TOKEN_BYTES = 10  # 80 bits, and short enough to type

# aiohttp logs a traceback for each request that is not HTTP, such as https:// on the plain port.
LOGGER = logging.getLogger(__name__)
LOGGER.addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
)


class BridgeServer:
    """Serves the page and takes uploads, from when it is made until `close`.

    Attributes:
        invitation: Where phones find it.
    """

    def __init__(self, settings: BridgeSettings, phones: Phones) -> None:
        self._settings = settings
        self._page_token = settings.token or secrets.token_hex(TOKEN_BYTES)
        self._push_token = settings.sensor_logger_token or secrets.token_hex(TOKEN_BYTES)
        self.routes = Routes(phones, page_token=self._page_token, push_token=self._push_token)
        self._open = AsyncExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="bridge", daemon=True)
        self._thread.start()
        try:
            self.invitation = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Drop every connection and free the ports."""
        asyncio.run_coroutine_threadsafe(self._open.aclose(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self) -> Invitation:
        settings = self._settings
        address, *others = [settings.address] if settings.address else own_addresses(settings.host)
        certificate = Path(settings.certificate_file or self_signed(address)).expanduser()
        key = Path(settings.key_file).expanduser() if settings.key_file else None
        port = await self._listen("port", tls_context(certificate, key))
        push_origin = ""
        if settings.sensor_logger_http:
            push_origin = f"http://{address}:{await self._listen('sensor_logger_port', None)}"
        elif settings.certificate_file:
            push_origin = f"https://{address}:{port}"
        return Invitation(
            # What follows the # is in no request line, so it reaches no log and no referrer.
            page_url=f"https://{address}:{port}/#{self._page_token}",
            push_url=push_origin and f"{push_origin}/push/{self._push_token}",
            other_addresses=tuple(others),
            fingerprint="" if settings.certificate_file else fingerprint(certificate),
        )

    async def _listen(self, port_setting: str, tls: ssl.SSLContext | None) -> int:
        runner = web.AppRunner(
            self.routes.application(with_page=tls is not None),
            logger=LOGGER,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=IDLE_S,
            shutdown_timeout=SHUTDOWN_S,
        )
        await runner.setup()
        self._open.push_async_callback(runner.cleanup)
        host, port = self._settings.host, getattr(self._settings, port_setting)
        try:
            listener = await self._loop.create_server(lambda: _admit(runner), host, port, ssl=tls)
        except OSError as error:
            unknown_host = isinstance(error, socket.gaierror) or not error.errno
            reason = "No such address" if unknown_host else os.strerror(error.errno or 0)
            raise InputError(
                f"Cannot listen on {host}:{port}: {reason}. Set another {port_setting} or host."
            ) from error
        self._open.callback(listener.close)
        return int(listener.sockets[0].getsockname()[1])


def _admit(runner: web.AppRunner) -> asyncio.Protocol:
    """A new connection's handler. The oldest make room, so that idle ones lock nobody out."""
    assert runner.server is not None
    for connection in runner.server.connections[: 1 - MAX_CONNECTIONS]:
        connection.force_close()
    return runner.server()
