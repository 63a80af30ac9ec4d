"""The calling side of the control socket. Errors in the daemon are raised here as what they were."""

import socket
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Any

import msgspec

from doorward import errors
from doorward.access.credentials import Credential
from doorward.daemon.control import protocol
from doorward.door.orders import COMMAND_SECONDS
from doorward.enrolment.guide.messages import EnrolmentRequest, Progress, Result
from doorward.store.home import Home

PATIENCE_SECONDS = 60


class ControlCall:
    def __init__(self, home: Home, request: protocol.Request, timeout: float = PATIENCE_SECONDS) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(timeout)
        try:
            with protocol.address(home) as address:
                self._socket.connect(address)
            self._socket.sendall(request.line())
        except OSError as error:
            self._socket.close()
            raise errors.DeviceError(f"can't reach the daemon: {error.strerror or error}") from error

    def reply(self) -> Any:
        with closing(self.replies()) as replies:
            return next(replies)

    def follow(self, report: Callable[[Progress], None]) -> Result:
        """Pass on an enrolment's progress until it ends."""
        with closing(self.replies()) as replies:
            while isinstance(reply := next(replies), protocol.Guiding):
                report(reply.progress)
            return reply.result

    def cancel(self) -> None:
        """From any thread. `follow` still tells how it ended, for it may have been too late."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def wait_for_ever(self) -> None:
        self._socket.settimeout(None)

    def close(self) -> None:
        """From any thread. Whoever waits for a reply gets a DeviceError."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def replies(self) -> Generator[Any, None, None]:
        try:
            with self._socket, self._socket.makefile("rb") as lines:
                for line in lines:
                    reply = msgspec.json.decode(line, type=protocol.Reply)
                    if isinstance(reply, protocol.Failed):
                        raise getattr(errors, reply.error, errors.DoorwardError)(reply.message)
                    yield reply
        except (OSError, msgspec.DecodeError) as error:
            raise errors.DeviceError(f"the daemon gave no usable answer: {error}") from error
        raise errors.DeviceError("the daemon stopped before it answered")


class ControlClient:
    def __init__(self, home: Home) -> None:
        self._home = home

    def look(self, picture: bool = False) -> protocol.View:
        return ControlCall(self._home, protocol.Look(picture), timeout=5).reply()

    def unlock(self, by: str, given: float | None = None) -> bool:
        """`given` is the `stamp` of the view that the owner acted on, or else now. CheckFailed if too late.

        The wait outlasts the order, so the door never opens after its sender was told of a failure.
        """
        order = protocol.Unlock(by, time.monotonic() if given is None else given)
        return ControlCall(self._home, order, timeout=COMMAND_SECONDS + 2).reply().ok

    def enrol(self, application: EnrolmentRequest) -> ControlCall:
        return ControlCall(self._home, protocol.Enrol(application))

    def read_card(self, name: str, by: str) -> None:
        """Give this resident the next card that is held to the door's reader. CheckFailed if none is.

        It is stored from here, so that nothing is stored once the caller has gone.
        """
        with self._home.store() as store:
            store.people.get(name)
            card = ControlCall(self._home, protocol.ReadCard()).reply()
            store.credentials.set(name, Credential.card(card.number), by)

    def test_sound(self) -> None:
        ControlCall(self._home, protocol.TestSound(), timeout=5).reply()

    def press(self, keys: str) -> None:
        """Press keys on a simulated keypad. This, `show_card` and `ring` raise InputError on a real door."""
        ControlCall(self._home, protocol.Simulate(keys=keys), timeout=5).reply()

    def show_card(self, number: str) -> None:
        ControlCall(self._home, protocol.Simulate(card=number), timeout=5).reply()

    def ring(self) -> None:
        ControlCall(self._home, protocol.Simulate(bell=True), timeout=5).reply()

    def restart_console(self) -> str | None:
        """Apply a new password or new console settings. Gives the console's address, if it is on."""
        return ControlCall(self._home, protocol.RestartConsole()).reply().url
