"""One-time codes: the only thing that opens the door without a face. Pure: the time is passed in."""

from datetime import datetime, timedelta, tzinfo
from enum import StrEnum
from typing import Any

import msgspec

from doorward.access.guess_budget import most_tries
from doorward.access.person import iso
from doorward.errors import InputError
from doorward.identity.reasons import Reason

CODE_DIGITS = 10
MOST_UNUSED = 20
DEFAULT_SPAN = timedelta(days=1)
LONGEST_SPAN = timedelta(days=31)


class CodeState(StrEnum):
    WAITING = "waiting"
    VALID = "valid"
    USED = "used"
    REVOKED = "revoked"
    VOID = "void"
    """It was unused in a backup that has been restored, and may have been used since that was written."""
    EXPIRED = "expired"
    UNKNOWN = "unknown"
    """The clock is not known to be set."""


UNSPENT = (CodeState.WAITING, CodeState.VALID, CodeState.UNKNOWN)
REFUSALS = {
    CodeState.WAITING: Reason.CODE_EARLY,
    CodeState.USED: Reason.CODE_USED,
    CodeState.REVOKED: Reason.CODE_REVOKED,
    CodeState.VOID: Reason.CODE_VOID,
    CodeState.EXPIRED: Reason.CODE_EXPIRED,
    CodeState.UNKNOWN: Reason.CLOCK_UNSET,
}


class GuestCode(msgspec.Struct, frozen=True):
    """All about a code but its digits. Times are Unix seconds."""

    id: int
    guest: str
    starts: float
    ends: float
    used: float | None = None
    ended: CodeState | None = None
    """How it was withdrawn: revoked or void."""
    resident: bool = False
    """The guest is a resident, whose suspension, schedule and expiry apply to the code too."""

    def state(self, now: datetime | None) -> CodeState:
        """`now` is None while the clock may be wrong."""
        if self.used is not None:
            return CodeState.USED
        if self.ended is not None:
            return self.ended
        if now is None:
            return CodeState.UNKNOWN
        if now.timestamp() < self.starts:
            return CodeState.WAITING
        return CodeState.VALID if now.timestamp() < self.ends else CodeState.EXPIRED

    def as_dict(self, now: datetime | None, zone: tzinfo | None = None) -> dict[str, Any]:
        return {
            "id": self.id,
            "guest": self.guest,
            "state": self.state(now).value,
            "starts": iso(self.starts, zone),
            "ends": iso(self.ends, zone),
            "used": None if self.used is None else iso(self.used, zone),
        }


def check_span(starts: datetime, ends: datetime, now: datetime) -> None:
    """Raises unless a code may be issued for this span."""
    if ends.timestamp() <= max(starts.timestamp(), now.timestamp()):
        raise InputError("the code would never be valid: it must end in the future, and after it starts")
    if ends - max(starts, now) > LONGEST_SPAN:
        raise InputError(
            f"a code is valid for {LONGEST_SPAN.days} days at most. Enrol someone who comes for longer"
        )


def grouped(digits: str) -> str:
    """The digits as they are easiest to read out."""
    return f"{digits[:3]} {digits[3:6]} {digits[6:]}"


def guessing_bound(seconds: float, codes: int = MOST_UNUSED) -> float:
    """The highest chance that someone who guesses for so long hits one of so many valid codes."""
    tries = most_tries(seconds)
    return tries * codes / (10**CODE_DIGITS - tries)
