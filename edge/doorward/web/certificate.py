"""A self-signed certificate for the console. It is no authority, so trusting it vouches for no other site."""

import re
import socket
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from doorward.daemon import console_address
from doorward.errors import InputError

DAYS = 825
"""The longest life that iOS accepts."""


def own_addresses() -> list[str]:
    interfaces = psutil.net_if_addrs().values()
    return [entry.address for entries in interfaces for entry in entries if entry.family == socket.AF_INET]


def make(names: Sequence[str]) -> tuple[bytes, bytes]:
    """A certificate for these names and addresses, and its key, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "doorward console")])
    start = datetime.now(UTC) - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=DAYS - 1))
        .add_extension(x509.SubjectAlternativeName(map(_entry, dict.fromkeys(names))), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem), private


def describe(pem: bytes) -> dict[str, str]:
    """What to compare with a browser's warning."""
    certificate = x509.load_pem_x509_certificate(pem)
    return {
        "sha256": certificate.fingerprint(hashes.SHA256()).hex(":").upper(),
        "expires": certificate.not_valid_after_utc.date().isoformat(),
    }


def _entry(name: str) -> x509.GeneralName:
    if ip := console_address.address(name):
        return x509.IPAddress(ip)
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*", name, re.ASCII):
        raise InputError(f"{name!r} is not a host name or address. Give one such as door.example.net")
    return x509.DNSName(name)
