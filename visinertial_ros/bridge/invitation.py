"""How a phone finds the bridge."""

import io
import socket
from dataclasses import dataclass

import psutil
import segno

EVERY_NETWORK = "0.0.0.0"
WIRELESS = ("wl", "ap", "uap")
LOCAL_ONLY = ("docker", "br-", "virbr", "veth", "l4tbr")  # containers, and a Jetson's USB port
WHITE_ON_BLACK, PLAIN = "\x1b[97;40m", "\x1b[0m"


@dataclass(frozen=True)
class Invitation:
    """The bridge's links, which hold its secrets.

    Attributes:
        push_url: For Sensor Logger; empty if the app has no way in.
        other_addresses: The robot's addresses on its other networks.
        fingerprint: Of the self-signed certificate; empty with the user's own.
    """

    page_url: str
    push_url: str
    other_addresses: tuple[str, ...]
    fingerprint: str

    def as_text(self) -> str:
        """For the terminal: a QR code and what to do with it."""
        lines = [_qr_code(self.page_url), f"Scan this with the phone, or open {self.page_url}"]
        if self.page_url.startswith("https://127."):
            lines += ["No phone can reach that address: check the network and the parameter host."]
        if self.other_addresses:
            others = " or ".join(self.other_addresses)
            lines += [f"If the phone is on another network, set the parameter address to {others}."]
        if self.fingerprint:
            lines += ["Accept the browser's warning: the certificate is self-signed, with SHA-256"]
            lines += [self.fingerprint]
        if self.push_url:
            lines += [f"Sensor Logger's push URL is {self.push_url}"]
        else:
            lines += ["To use the Sensor Logger app instead, set the parameter sensor_logger_http."]
        return "\n".join(lines)


def own_addresses(host: str) -> list[str]:
    """Where a server listening on `host` can be reached, the likeliest for a phone first."""
    if host != EVERY_NETWORK:
        return [host]
    up = {name for name, statistics in psutil.net_if_stats().items() if statistics.isup}
    found = [
        (not name.startswith(WIRELESS), entry.address)
        for name, entries in psutil.net_if_addrs().items()
        if name in up and not name.startswith(LOCAL_ONLY)
        for entry in entries
        if entry.family == socket.AF_INET and not entry.address.startswith("127.")
    ]
    return [address for _, address in sorted(found)] or ["127.0.0.1"]


def _qr_code(url: str) -> str:
    drawing = io.StringIO()
    segno.make_qr(url).terminal(drawing, compact=True, border=2)
    # The blocks are the code's light modules, whatever the terminal's own colours.
    return "\n".join(WHITE_ON_BLACK + line + PLAIN for line in drawing.getvalue().splitlines())
