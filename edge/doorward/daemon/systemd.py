"""Telling systemd that the daemon is ready, and still alive."""

import contextlib
import os
import socket


def notify(state: str) -> None:
    """Does nothing outside a unit, and never waits: a message that is lost shows as a missed heartbeat."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
