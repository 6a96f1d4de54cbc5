"""What can be set on the phone bridge."""

import re
from dataclasses import dataclass

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.checks import MAX_RATE_HZ
from visinertial_ros.settings import Settings, setting

MAX_PHONES = 16
PHONE_NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)
HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63}){0,9}", re.ASCII)
TOKEN = re.compile(r"[\w-]{12,128}", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class BridgeSettings(Settings):
    phones: tuple[str, ...] = setting(
        ("phone",), "One name for each phone that may share at a time; NAME goes to NAME/imu."
    )
    hold_s: float = setting(
        30.0, "How long a silent phone keeps its name from other phones.", within=(2.0, 86400.0)
    )
    max_rate_hz: float = setting(
        600.0, "A phone that sends more samples a second is refused.", within=(100.0, MAX_RATE_HZ)
    )
    host: str = setting("0.0.0.0", "The address to listen on; 0.0.0.0 is every IPv4 network.")
    port: int = setting(8443, "The HTTPS port of the page; 0 takes a free one.", within=(0, 65535))
    address: str = setting(
        "", "The robot's name or address in the QR code; empty takes its own, Wi-Fi first."
    )
    token: str = setting("", "The secret in the QR code; empty makes a new one at each start.")
    certificate_file: str = setting(
        "", "A PEM certificate chain for HTTPS; empty makes and keeps a self-signed one."
    )
    key_file: str = setting("", "The private key, unless certificate_file holds it.")
    sensor_logger_http: bool = setting(
        False, "Also take Sensor Logger's push over plain HTTP, which is not encrypted."
    )
    sensor_logger_port: int = setting(
        8080, "The plain HTTP port; 0 takes a free one.", within=(0, 65535)
    )
    sensor_logger_token: str = setting(
        "", "The secret in Sensor Logger's URL; empty makes a new one at each start."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < len(set(self.phones)) == len(self.phones) <= MAX_PHONES:
            raise InputError(
                f"phones is {list(self.phones)}; it must be 1 to {MAX_PHONES} different names."
            )
        for name in self.phones:
            if not PHONE_NAME.fullmatch(name):
                raise InputError(
                    f"phones has {name!r}; a name is a letter, then letters, digits or _."
                )
        for name, host in (("host", self.host), ("address", self.address or self.host)):
            if not HOST.fullmatch(host):
                raise InputError(f"{name} is {host!r}; it must be an IPv4 address or a host name.")
        for name in ("token", "sensor_logger_token"):
            if (token := getattr(self, name)) and not TOKEN.fullmatch(token):
                raise InputError(f"{name} must be empty, or 12 to 128 letters, digits, - or _.")
        if self.token and self.token == self.sensor_logger_token:
            raise InputError("sensor_logger_token can travel unencrypted: it must not be token.")
        if self.key_file and not self.certificate_file:
            raise InputError("key_file is set, so certificate_file must be set too.")
