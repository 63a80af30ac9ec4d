"""All that runs beside the door."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from doorward.control.server import listening
from doorward.web.process import ConsoleProcess

if TYPE_CHECKING:
    from doorward.daemon import Daemon


@contextmanager
def services(daemon: "Daemon") -> Iterator[ConsoleProcess]:
    """The control socket, the console once it has a password, and MQTT once a broker is set.

    Settings that can't work raise InputError. A busy port or an absent broker is only logged.
    """
    console = ConsoleProcess(daemon.home)
    with ExitStack() as stack:
        bridge = None
        if daemon.settings.mqtt.host:
            from doorward.homeassistant.bridge import Bridge

            bridge = stack.enter_context(Bridge(daemon))
        stack.enter_context(listening(daemon, console, bridge))
        yield stack.enter_context(console)
