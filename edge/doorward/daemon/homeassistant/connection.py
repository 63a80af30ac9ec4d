"""How the door presents itself to a broker, and when it takes orders from one."""

import hashlib
import os
import socket
import ssl
from contextlib import suppress
from pathlib import Path

from doorward.errors import InputError
from doorward.settings import MqttSettings
from doorward.store.home import Home

MACHINE_ID = Path("/etc/machine-id")


def client_id(home: Home) -> str:
    """The same at every start, and in the 23 letters and digits that every broker must accept.

    It differs between doors whatever their settings, since a broker drops a client when its id is used again.
    """
    machine = socket.gethostname().encode()
    with suppress(OSError):
        machine += MACHINE_ID.read_bytes()
    return f"doorward{hashlib.sha256(machine + os.fsencode(home.path)).hexdigest()[:15]}"


def check_host(settings: MqttSettings) -> None:
    try:
        settings.host.encode("idna")
    except UnicodeError:
        raise InputError(f"mqtt.host: {settings.host!r} is not a host name or address") from None


def tls_context(home: Home, settings: MqttSettings) -> ssl.SSLContext:
    """A context that verifies the broker's chain and name."""
    authority = home.path / settings.ca_file if settings.ca_file else None
    try:
        context = ssl.create_default_context(cafile=authority)
    except (OSError, ValueError) as error:
        raise InputError(f"mqtt.ca_file: {authority} is no readable certificate: {error}") from error
    # Python 3.13 also demands extensions that the authority from Mosquitto's own guide doesn't have.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def remote_unlock_refusal(settings: MqttSettings) -> str | None:
    """Why remote unlock stays off although the settings ask for it."""
    if settings.remote_unlock and not (settings.username and settings.password):
        return (
            "remote unlock is off: on a broker without a password, anyone could open the door. "
            "Have the broker require one, and set mqtt.username and mqtt.password"
        )
    return None
