"""When the bell rings: for its button, and for a stranger who waits. Times are monotonic."""

import math
from enum import StrEnum

from doorward.door.events import Details, Event, EventKind, Report

QUIET_SECONDS = 10.0
"""The least time between rings, so that neither a child nor a loose wire floods the owner's phone."""
GLANCE_SECONDS = 3.0
"""A longer time out of view starts the wait again, so that passers-by do not add up to one."""
GONE_SECONDS = 15.0
"""After a ring, the porch must be free of strangers for this long before a wait rings again."""


class BellSource(StrEnum):
    BUTTON = "button"
    WAITING = "waiting"


REASONS = {BellSource.BUTTON: "the bell was pressed", BellSource.WAITING: "someone is waiting at the door"}


class BellDetails(Details, frozen=True):
    source: BellSource


class Bell:
    """With a `wait_seconds` of 0, only the button rings. Not thread-safe."""

    def __init__(self, wait_seconds: float, report: Report) -> None:
        self._wait_seconds, self._report = wait_seconds, report
        self.rang_at = self._attended_at = self._seen_at = self._since = -math.inf

    def press(self, now: float) -> None:
        self.attend(now)
        self._ring(BellSource.BUTTON, now)

    def attend(self, now: float) -> None:
        """The visitor has rung or been let in, so their wait needs no ring."""
        self._attended_at = now

    def watch(self, now: float, stranger_in_view: bool) -> None:
        """One wait gives one ring, however long it lasts."""
        if not stranger_in_view:
            return
        if now - self._seen_at > GLANCE_SECONDS:
            self._since = now
        self._seen_at = now
        if now - self._attended_at <= GONE_SECONDS:
            self.attend(now)
        elif 0 < self._wait_seconds <= now - self._since:
            self.attend(now)
            self._ring(BellSource.WAITING, now)

    def _ring(self, source: BellSource, now: float) -> None:
        if now - self.rang_at >= QUIET_SECONDS:
            self.rang_at = now
            self._report(Event(EventKind.BELL, REASONS[source], details=BellDetails(source)))
