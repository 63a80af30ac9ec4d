"""When the lock is released. The only state machine between a decision and the pin."""

import math
from typing import Literal

from doorward.door.events import Event, EventKind, Report, UnlockDetails

Cause = Literal["grant", "code", "exit_button", "command"]
CAUSES: dict[Cause, str] = {
    "grant": "a resident was let in",
    "code": "a one-time code was used",
    "exit_button": "the exit button was pressed",
    "command": "an unlock command was given",
}
CHIRP_SECONDS = 0.2
ALARM_SECONDS = 3.0
GRACE_SECONDS = 0.5
"""A door that is seen open this soon after the relock was pushed in time."""


class Latch:
    """Released for `hold_seconds` at most after each cause. Times are monotonic."""

    def __init__(self, hold_seconds: float, held_open_seconds: float, observe: bool, report: Report) -> None:
        self.released = False
        self.door_open: bool | None = None
        self._hold_seconds, self._held_open_seconds = hold_seconds, held_open_seconds
        self._observe, self._report = observe, report
        self._pressed = True  # a button that is stuck or shorted at the start has not been pressed
        self._stopped = self._held_open = False
        self._relock_at = self._buzz_until = self._locked_at = self._opened_at = -math.inf

    def release(self, cause: Cause, now: float, person: str | None = None, by: str | None = None) -> bool:
        """Whether the lock was released. While observing, only the way out works."""
        if self._stopped or (self._observe and cause != "exit_button"):
            return False
        self.released, self._relock_at = True, now + self._hold_seconds
        self._buzz_until = now + CHIRP_SECONDS
        self._report(Event(EventKind.UNLOCKED, CAUSES[cause], person, UnlockDetails(cause, by or None)))
        return True

    def step(self, now: float, pressed: bool, door_open: bool | None) -> None:
        """Take in the time, the exit button and the door contact (None without one)."""
        if self.released and now >= self._relock_at:
            self.lock(now, "the hold time is over")
        if door_open is not None:
            self._contact(now, door_open)
        if pressed and not self._pressed:
            self.release("exit_button", now)
        self._pressed = pressed

    def lock(self, now: float, why: str) -> None:
        if self.released:
            self.released, self._locked_at = False, now
            self._report(Event(EventKind.LOCKED, why))

    def stop(self, now: float) -> None:
        """Lock for good."""
        self._stopped = True
        self.lock(now, "the daemon is stopping")

    def buzzing(self, now: float) -> bool:
        return not self._stopped and (now < self._buzz_until or (self._held_open and now % 2 < CHIRP_SECONDS))

    def _contact(self, now: float, door_open: bool) -> None:
        was_open, self.door_open = self.door_open, door_open
        if door_open and not was_open:
            self._opened_at = now
            if was_open is None or self.released or now - self._locked_at <= GRACE_SECONDS:
                self._report(Event(EventKind.DOOR_OPENED, "the door is open"))
            else:
                self._buzz_until = now + ALARM_SECONDS
                self._report(
                    Event(EventKind.FORCED_OPEN, "the door opened while locked: by handle, key or force")
                )
        elif was_open and not door_open:
            self._held_open = False
            self._report(Event(EventKind.DOOR_CLOSED, "the door closed"))
            self.lock(now, "the door closed")
        elif door_open and not self._held_open and now - self._opened_at >= self._held_open_seconds:
            self._held_open = True
            self._report(
                Event(EventKind.HELD_OPEN, f"the door has been open for {self._held_open_seconds:g} s")
            )
