"""When a resident may enter: weekly schedules, expiry and suspension. Pure: the time is passed in."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TYPE_CHECKING

from doorward.errors import InputError
from doorward.identity.reasons import Reason

if TYPE_CHECKING:
    from doorward.access.person import Person

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
DAY = 24 * 60
EXAMPLE = 'Write it like "mon-fri 08:00-18:00; sat,sun 22:00-02:00"'
MAX_WINDOWS = 250
MAX_LENGTH = 10_000
"""Room for that many windows in their stored form, which takes at most 33 characters each."""
UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class Window:
    """Minutes after the local midnight that begins each of `days`. `end` may lie in the next day."""

    days: frozenset[int]
    start: int
    end: int

    def __str__(self) -> str:
        runs = re.finditer("x+", "".join("x" if day in self.days else " " for day in range(7)))
        days = ",".join("-".join(DAYS[d][:3] for d in sorted({r.start(), r.end() - 1})) for r in runs)
        end = self.end if self.end <= DAY else self.end - DAY
        return f"{days} {self.start // 60:02}:{self.start % 60:02}-{end // 60:02}:{end % 60:02}"


@dataclass(frozen=True)
class Schedule:
    """Follows the wall clock: an hour that a clock change repeats counts twice, a skipped one never."""

    windows: tuple[Window, ...]

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        if len(text) > MAX_LENGTH:
            raise InputError(f"the schedule is longer than the limit of {MAX_LENGTH} characters")
        tidy = re.sub(r" ?([-,]) ?", r"\1", re.sub(r"[^\S\n]+", " ", text.lower().replace("–", "-")))
        parts = [part.strip() for part in re.split(r"[;\n]", tidy) if part.strip()]
        if not parts:
            raise InputError(f"the schedule is empty. {EXAMPLE}")
        windows = tuple(window for part in parts for window in _windows(part))
        if len(windows) > MAX_WINDOWS:
            raise InputError(f"the schedule has more than the limit of {MAX_WINDOWS} spans")
        return cls(windows)

    def allows(self, local: datetime) -> bool:
        day, minute = local.weekday(), local.hour * 60 + local.minute
        return any(
            (day - late) % 7 in window.days and window.start <= minute + late * DAY < window.end
            for window in self.windows
            for late in (0, 1)
        )

    def __str__(self) -> str:
        return "; ".join(map(str, self.windows))


def refusal(person: "Person | None", now: datetime | None) -> Reason | None:
    """Why this resident may not enter. `now` is local time, or None while the clock may be wrong."""
    if person is None:
        return Reason.NOT_ENROLLED
    if person.suspended:
        return Reason.SUSPENDED
    if person.damaged:
        return Reason.DAMAGED
    if person.expires is None and person.schedule is None:
        return None
    if now is None:
        return Reason.CLOCK_UNSET
    if person.expires is not None and now.timestamp() >= person.expires:
        return Reason.EXPIRED
    if person.schedule is not None and not Schedule.parse(person.schedule).allows(now):
        return Reason.OUTSIDE_HOURS
    return None


def parse_moment(
    text: str, zone: tzinfo | None = None, *, ago: bool = False, end_of_day: bool = True
) -> datetime:
    """A date, a local date and time, or a span such as "3d" from now (or `ago`)."""
    text = text.strip()
    try:
        if span := re.fullmatch(r"(\d+) ?([mhdw])", text):
            length = timedelta(**{UNITS[span[2]]: int(span[1])})
            return (datetime.now(UTC) + (-length if ago else length)).astimezone(zone)
        if len(text) <= len("2027-03-01"):
            moment = datetime.combine(date.fromisoformat(text), time()) + timedelta(days=end_of_day)
        else:
            moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).astimezone(zone)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f'{text!r} is not a time. Write it like 2027-03-01, "2027-03-01 18:00", 12h or 3d'
        ) from None


def _windows(part: str) -> list[Window]:
    found = re.fullmatch(r"([a-z,-]+)? ?([0-9][0-9:,-]*)?", part)
    if not found:
        raise InputError(f"can't read {part!r} in the schedule. {EXAMPLE}")
    days = frozenset(day for item in (found[1] or "daily").split(",") for day in _days(item))
    return [Window(days, *_hours(item)) for item in (found[2] or "00:00-24:00").split(",")]


def _days(item: str) -> list[int]:
    ends = [
        next((number for number, day in enumerate(DAYS) if len(word) >= 3 and day.startswith(word)), -1)
        for word in GROUPS.get(item, item).split("-")
    ]
    if len(ends) > 2 or -1 in ends:
        raise InputError(f"{item!r} is not a day or a range of days. {EXAMPLE}")
    return [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]


def _hours(item: str) -> tuple[int, int]:
    # Minutes are required: "9-5" would quietly mean twenty hours.
    if found := re.fullmatch(r"(\d\d?):([0-5]\d)-(\d\d?):([0-5]\d)", item):
        start, end = int(found[1]) * 60 + int(found[2]), int(found[3]) * 60 + int(found[4])
        if start < DAY and end <= DAY and start != end:
            if end < start and 0 < int(found[3]) < 10 and len(found[3]) == 1:
                raise InputError(f"{item!r} ends before it starts. Use the 24-hour clock, with two digits")
            return start, end if end > start else end + DAY
    raise InputError(f"{item!r} is not a span between two times of the 24-hour clock. {EXAMPLE}")
