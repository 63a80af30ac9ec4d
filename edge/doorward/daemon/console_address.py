"""Where the console may listen, and which names it answers to."""

import ipaddress
import socket
from typing import TYPE_CHECKING

from doorward.errors import InputError
from doorward.settings import ConsoleSettings
from doorward.store.home import Home

if TYPE_CHECKING:
    from ipaddress import IPv4Address, IPv6Address


def address(host: str) -> "IPv4Address | IPv6Address | None":
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((ip := address(host)) and ip.is_loopback)


def own_names() -> list[str]:
    """This machine's name on the local network, then its plain one."""
    name = socket.gethostname().lower()
    return [f"{name.partition('.')[0]}.local", name]


def check(home: Home, settings: ConsoleSettings) -> None:
    if not (settings.certificate or settings.key):
        if not is_loopback(settings.host):
            raise InputError(
                f"console.host is {settings.host!r}, and listening on the network needs TLS. "
                "Run: doorward console tls"
            )
        return
    import ssl

    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(home.path / settings.certificate, home.path / settings.key, password=b"")
    except OSError as error:
        raise InputError(
            f"console.certificate and console.key must be a PEM certificate and its plain key ({error}). "
            "To make new ones, run: doorward console tls"
        ) from error


def answers_to(settings: ConsoleSettings, name: str) -> bool:
    """Whether a Host header's name is ours. Any other may be a hostile site's, rebound to our address."""
    if is_loopback(name) or name in (known.lower() for known in (settings.host, *settings.names)):
        return True
    # An address can't be rebound, and the router may hand out a new one at any time.
    return not is_loopback(settings.host) and (name in own_names() or address(name) is not None)


def url(settings: ConsoleSettings, port: int) -> str:
    host = settings.host
    if (ip := address(host)) and ip.is_unspecified:
        host = own_names()[0]
    elif ":" in host:
        host = f"[{host}]"
    return f"{'https' if settings.certificate else 'http'}://{host}:{port}/"
