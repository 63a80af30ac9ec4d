"""When the bell rings: for its button, and for a stranger who waits. Times are monotonic."""

import math
from enum import StrEnum

from doorward.door.events import Details, Event, EventKind, Report

QUIET_SECONDS = 10.0
"""The least time between rings, so that neither a child nor a loose wire floods the owner's phone."""
GONE_SECONDS = 15.0
"""A stranger who turns away for less than this is still on the same wait."""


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
        self.rang_at = self._attended_at = self._seen_at = -math.inf
        self._since: float | None = None  # of a wait that nothing has answered yet

    def press(self, now: float) -> None:
        self.attend(now)
        self._ring(BellSource.BUTTON, now)

    def attend(self, now: float) -> None:
        """The visitor has rung or been let in, so their wait needs no ring."""
        self._since, self._attended_at = None, now

    def watch(self, now: float, stranger_in_view: bool) -> None:
        """One wait gives one ring, however long it lasts."""
        if not stranger_in_view:
            return
        if now - max(self._seen_at, self._attended_at) > GONE_SECONDS:
            self._since = now
        self._seen_at = now
        if self._since is not None and 0 < self._wait_seconds <= now - self._since:
            self._since = None
            self._ring(BellSource.WAITING, now)

    def _ring(self, source: BellSource, now: float) -> None:
        if now - self.rang_at >= QUIET_SECONDS:
            self.rang_at = now
            self._report(Event(EventKind.BELL, REASONS[source], details=BellDetails(source)))
