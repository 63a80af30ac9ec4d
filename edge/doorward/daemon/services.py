"""All that runs beside the door."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from doorward.daemon.console_process import ConsoleProcess
from doorward.daemon.control.server import listening
from doorward.daemon.upkeep import PARTS, Upkeep
from doorward.door.events import Part

if TYPE_CHECKING:
    from doorward.daemon.core import Daemon


@contextmanager
def services(daemon: "Daemon", broker: bool = True) -> Iterator[ConsoleProcess]:
    """The control socket, the console once it has a password, upkeep, and MQTT if `broker` and one is set.

    A service that fails, at its start or later, is a fault in the daemon's health. The rest go on.
    """
    console = ConsoleProcess(daemon.home)
    with ExitStack() as stack:
        if broker and daemon.settings.mqtt.smart_lock:
            daemon.lock_reachable = lambda: False  # until a bridge says otherwise
        if broker and daemon.settings.mqtt.host:
            with _as_fault(daemon, Part.MQTT):
                from doorward.daemon.homeassistant.bridge import Bridge

                stack.enter_context(Bridge(daemon))
        elif broker and daemon.settings.mqtt.smart_lock:
            daemon.watch(Part.SMART_LOCK, lambda: "mqtt.smart_lock is on, and mqtt.host names no broker")
        with _as_fault(daemon, Part.CONTROL_SOCKET):
            stack.enter_context(listening(daemon, console))
        stack.enter_context(console)
        daemon.watch(Part.CONSOLE, lambda: console.problem)
        upkeep = stack.enter_context(Upkeep(daemon.home))
        for part in PARTS:
            daemon.watch(part, partial(upkeep.problem, part))
        yield console


@contextmanager
def _as_fault(daemon: "Daemon", part: Part) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # whatever it is, the lock and the exit button must not go with it
        problem = f"{part} is off until the daemon is restarted: {error}"
        daemon.watch(part, lambda: problem)
