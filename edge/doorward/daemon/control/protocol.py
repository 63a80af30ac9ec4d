"""The control socket's address and messages: one request, then replies, each a line of JSON."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from doorward.door import events
from doorward.enrolment.guide.messages import EnrolmentRequest, Progress, Result
from doorward.store.home import Home

SOCKET = "control.sock"
LONGEST_ADDRESS = 100


class Message(msgspec.Struct, frozen=True, tag=True):
    def line(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


class Look(Message, frozen=True):
    picture: bool = False


class Unlock(Message, frozen=True):
    by: str
    given: float
    """When the order was given, on the monotonic clock that this machine's processes share."""


class Enrol(Message, frozen=True):
    """Answered by `Guiding` until `Enrolled`. Closing the sending side cancels."""

    application: EnrolmentRequest


class RestartConsole(Message, frozen=True):
    pass


class TestSound(Message, frozen=True):
    pass


class ReadCard(Message, frozen=True):
    """Answered by `Card` once one is held to the reader."""


class Simulate(Message, frozen=True):
    """Keys, a card or the bell, for a door with a simulated keypad."""

    keys: str = ""
    card: str | None = None
    bell: bool = False


class Subscribe(Message, frozen=True):
    """Answered by `Done` once it holds, and then by `Happened` for each event."""


class Happened(Message, frozen=True):
    fields: dict[str, Any]
    """Those of `Event.as_dict`, so the picture and the vectors stay in the daemon."""
    details_type: str
    """The name of a class in `doorward.door.events`."""

    @classmethod
    def of(cls, event: events.Event) -> "Happened":
        return cls(event.as_dict(), type(event.details).__name__)

    def event(self) -> events.Event:
        fields = self.fields
        details = getattr(events, self.details_type).of(fields["details"])
        kind = events.EventKind(fields["kind"])
        return events.Event(kind, fields["reason"], fields["person"], details, fields["time"])


class Card(Message, frozen=True):
    number: str


class View(Message, frozen=True):
    status: dict[str, Any]
    """The fields of `daemon.status.Status` but the frame, and `stamp`: this view's time, for `Unlock`."""
    jpeg: bytes | None = None


class Done(Message, frozen=True):
    ok: bool = True


class ConsoleAt(Message, frozen=True):
    url: str | None


class Guiding(Message, frozen=True):
    progress: Progress


class Enrolled(Message, frozen=True):
    result: Result


class Failed(Message, frozen=True):
    error: str
    """The name of a class in `doorward.errors`."""
    message: str


Question = Look | Unlock | Enrol | RestartConsole | TestSound | ReadCard | Simulate
Request = Question | Subscribe
Reply = View | Done | ConsoleAt | Guiding | Enrolled | Card | Happened | Failed


@contextmanager
def address(home: Home) -> Iterator[str]:
    """A socket's address is short. A deep home is reached through its descriptor."""
    path = home.path / SOCKET
    if len(os.fsencode(path)) <= LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(home.path, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET}"
    finally:
        os.close(folder)
