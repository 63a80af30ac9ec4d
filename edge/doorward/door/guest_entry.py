"""What follows from a one-time code. It needs no sensor, so it works while recognition is down."""

import math
from collections.abc import Callable
from typing import Protocol

from doorward.access.codes import CODE_DIGITS, GuestCode
from doorward.door.events import DecisionDetails, Event, EventKind, Report
from doorward.door.orders import COMMAND_SECONDS, LateOrder, LockUnreachable
from doorward.door.phrases import PHRASES
from doorward.door.ports import Announcer
from doorward.door.wording import words
from doorward.errors import StoreError
from doorward.identity.reasons import Reason

REPEAT_SECONDS = 60.0
UNBUDGETED = (
    Reason.MALFORMED_ENTRY,
    Reason.TOO_MANY_CREDENTIALS,
    Reason.CODE_UNRECORDED,
    Reason.LOCK_UNREACHABLE,
)
"""No budget limits these refusals, so each is logged once a minute: or else typing could flush the log."""


class CodePolicy(Protocol):
    """Each method may raise StoreError."""

    def take_guest_try(self) -> float:
        """Count a try and give 0, or else give the seconds until there is one."""

    def refund_guest_try(self) -> None: ...

    def redeem(self, digits: str) -> tuple[GuestCode | None, Reason | None]:
        """The code, and why it opens nothing. With no such reason, it has been recorded as used."""

    def give_back(self, code: GuestCode) -> None: ...


class GuestEntry:
    """`admit(resident or None, deadline)` releases the lock, or raises LateOrder or LockUnreachable."""

    def __init__(
        self,
        codes: CodePolicy,
        announcer: Announcer,
        admit: Callable[[str | None, float], bool],
        report: Report,
    ) -> None:
        self._codes, self._announcer, self._admit, self._report = codes, announcer, admit, report
        self._logged_at: dict[Reason, float] = {}

    def enter(self, digits: str, entered: float) -> None:
        """Take an entry that is not a PIN. `entered` is the time of its last key."""
        if len(digits) != CODE_DIGITS:
            self._deny(Reason.MALFORMED_ENTRY, None, entered)
            return
        try:
            if wait := self._codes.take_guest_try():
                self._deny(Reason.TOO_MANY_CREDENTIALS, None, entered, math.ceil(wait))
                return
            code, refusal = self._codes.redeem(digits)
        except StoreError:
            code, refusal = None, Reason.CODE_UNRECORDED
        if code is None or refusal is not None:
            self._deny(refusal or Reason.UNKNOWN_CODE, code, entered)
        else:
            self._open(code, entered)

    def _open(self, code: GuestCode, entered: float) -> None:
        try:
            released = self._admit(_resident(code), entered + COMMAND_SECONDS)
        except LateOrder:
            released = False
            self._deny(Reason.LATE_DECISION, code, entered)
        except LockUnreachable:
            released = False
            self._deny(Reason.LOCK_UNREACHABLE, code, entered)
        else:
            self._report(_event(EventKind.GRANTED, Reason.GRANTED_BY_CODE, code, observed=not released))
        if released:
            self._announcer.say(["welcome"])
        else:
            self._codes.give_back(code)
        self._codes.refund_guest_try()

    def _deny(self, reason: Reason, code: GuestCode | None, now: float, wait: int | None = None) -> None:
        if reason not in UNBUDGETED or now - self._logged_at.get(reason, -math.inf) >= REPEAT_SECONDS:
            self._logged_at[reason] = now
            self._report(_event(EventKind.DENIED, reason, code, wait=wait))
        phrase = "wait" if wait else "sorry"
        self._announcer.say([phrase])
        self._report(Event(EventKind.ADVICE, PHRASES[phrase]))


def _resident(code: GuestCode | None) -> str | None:
    return code.guest if code and code.resident else None


def _event(
    kind: EventKind,
    reason: Reason,
    code: GuestCode | None,
    observed: bool | None = None,
    wait: int | None = None,
) -> Event:
    guest = code.guest if code and not code.resident else None
    details = DecisionDetails(why=reason, method="code", guest=guest, observed=observed, wait_seconds=wait)
    return Event(kind, words(reason) + (f" ({guest})" if guest else ""), _resident(code), details)
