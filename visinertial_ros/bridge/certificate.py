"""The TLS certificate, without which browsers give a page no motion sensors."""

import ipaddress
import ssl
from datetime import datetime, timedelta, timezone
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from platformdirs import user_state_path

from visinertial_ros.errors import InputError
from visinertial_ros.recordings.output import staged

LIFETIME = timedelta(days=397)  # the longest that every browser takes
MARGIN = timedelta(days=7)  # for clocks that are off, and for robots that stay on


def tls_context(certificate: Path, key: Path | None = None) -> ssl.SSLContext:
    """A server's context from PEM files."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")  # or OpenSSL waits at a prompt
    except OSError as error:
        raise InputError(
            f"Cannot load a PEM certificate and its unencrypted key from {certificate}"
            f"{f' and {key}' if key else ''}: {error.strerror}."
        ) from error
    return context


def self_signed(address: str) -> Path:
    """A file with a key and a certificate for `address`, which only this user can read.

    It is kept, so that a phone that has accepted it is not asked again at the next start.
    """
    path = user_state_path("visinertial_ros") / f"bridge-{address}.pem"
    now = datetime.now(timezone.utc)
    if not _is_valid(path, now):
        try:
            with staged(path.parent) as scratch:
                (scratch / path.name).touch(mode=0o600)
                (scratch / path.name).write_bytes(_key_and_certificate(address, now))
        except OSError as error:
            raise InputError(
                f"Cannot keep a certificate in {path.parent}: {error.strerror}. "
                "Set XDG_STATE_HOME to a folder that can be written, or set certificate_file."
            ) from error
    return path


def fingerprint(certificate: Path) -> str:
    """SHA-256, as a browser shows it."""
    loaded = x509.load_pem_x509_certificate(certificate.read_bytes())
    return loaded.fingerprint(hashes.SHA256()).hex(" ").upper()


def _is_valid(path: Path, now: datetime) -> bool:
    try:
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except (OSError, ValueError):
        return False
    return certificate.not_valid_before_utc <= now <= certificate.not_valid_after_utc - MARGIN


def _key_and_certificate(address: str, now: datetime) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "visinertial_ros phone bridge")])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - MARGIN)
        .not_valid_after(now - MARGIN + LIFETIME)
        .add_extension(x509.SubjectAlternativeName([_general_name(address)]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate.public_bytes(pem) + private


def _general_name(address: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(address))
    except ValueError:
        return x509.DNSName(address)
