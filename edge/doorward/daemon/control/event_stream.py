"""A running daemon's events, for another process."""

from typing import Self

from doorward.daemon.control import protocol
from doorward.daemon.control.client import ControlCall
from doorward.door.events import Event, EventKind
from doorward.errors import DeviceError
from doorward.store.home import Home


class EventStream:
    """Every event from the moment at which it was made, in order. The last one is `STOPPED`.

    Raises `DeviceError` if no daemon runs, if the daemon dies, or if the reader falls too far behind.
    """

    def __init__(self, home: Home) -> None:
        self._call = ControlCall(home, protocol.Subscribe())
        self._replies = self._call.replies()
        self._closed = False
        next(self._replies)
        self._call.wait_for_ever()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        if self._closed:
            raise StopIteration
        try:
            event: Event = next(self._replies).event()
        except DeviceError as error:
            if self._closed:
                raise StopIteration from None
            self.close()
            raise DeviceError(
                "the daemon's events broke off: it died, or they were not read in time. Subscribe again"
            ) from error
        if event.kind is EventKind.STOPPED:
            self.close()
        return event

    def close(self) -> None:
        """End the subscription. From another thread, it also ends a loop that is waiting for an event."""
        self._closed = True
        self._call.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
