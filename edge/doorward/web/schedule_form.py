"""The form for when someone may enter: to and from the store's schedule text and expiry."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo

import msgspec
from werkzeug.datastructures import MultiDict

from doorward.access.person import Rules
from doorward.access.schedule import DAY, DAYS, Schedule, parse_moment
from doorward.errors import InputError

MOMENT = "%Y-%m-%dT%H:%M"
UNLIMITED = Rules(None, None)


@dataclass(frozen=True)
class Row:
    days: frozenset[int] = frozenset()
    start: str = "08:00"
    end: str = "18:00"


@dataclass(frozen=True)
class Draft:
    """What the form shows: stored rules, or what was typed, whether or not that is valid."""

    guest: bool
    until: str
    limited: bool
    rows: list[Row]

    @classmethod
    def of(cls, stored: Rules, zone: tzinfo | None) -> "Draft":
        until = _moment(stored.expires, zone)
        return cls(bool(until), until, bool(stored.schedule), rows(stored.schedule))

    @classmethod
    def typed(cls, form: "MultiDict[str, str]") -> "Draft":
        typed = [
            Row(frozenset(number for number, day in enumerate(DAYS) if day[:3].title() in days), start, end)
            for days, start, end in _spans(form)
        ]
        if not typed or typed[-1].days:
            typed.append(Row())
        return cls(form.get("stay") != "resident", form.get("until", ""), form.get("hours") != "any", typed)

    def rebased(self, seen: "Draft", current: "Draft") -> "Draft":
        """The parts that the owner left as they were `seen` take their `current` values."""
        draft = self
        if (self.guest and self.until) == (seen.guest and seen.until):
            draft = replace(draft, guest=current.guest, until=current.until)
        if self._hours() == seen._hours():
            draft = replace(draft, limited=current.limited, rows=current.rows)
        return draft

    def _hours(self) -> list[Row] | None:
        return [row for row in self.rows if row.days] if self.limited else None


def seen(form: "MultiDict[str, str]") -> Rules:
    """The rules that the page showed when it was opened. A form that doesn't say has seen no limits."""
    try:
        return msgspec.json.decode(form["seen"], type=Rules) if "seen" in form else UNLIMITED
    except msgspec.DecodeError as error:
        raise InputError("this page is damaged. Load it again") from error


def wanted(form: "MultiDict[str, str]", zone: tzinfo | None) -> Rules:
    """The form shows minutes, so an end that was left alone keeps its seconds."""
    expires, before = expiry(form, zone), seen(form).expires
    if expires and form["until"] == _moment(before, zone):
        return Rules(schedule(form), before)
    return Rules(schedule(form), expires.timestamp() if expires else None)


def rows(schedule: str | None) -> list[Row]:
    """A row for each span of the schedule, then an empty one to add another."""
    windows = Schedule.parse(schedule).windows if schedule else ()
    filled = [Row(window.days, _time(window.start), _time(window.end)) for window in windows]
    return [*filled, Row()]


def schedule(form: "MultiDict[str, str]") -> str | None:
    if form.get("hours") == "any":
        return None
    spans = [
        f"{','.join(days)} {start}-{'24:00' if end == '00:00' else end}"
        for days, start, end in _spans(form)
        if days
    ]
    if not spans:
        raise InputError("choose at least one day, or allow any time")
    return str(Schedule.parse("; ".join(spans)))


def expiry(form: "MultiDict[str, str]", zone: tzinfo | None) -> datetime | None:
    if form.get("stay") == "resident":
        return None
    if not form.get("until"):
        raise InputError("choose the date and time at which the guest's access ends")
    return parse_moment(form["until"], zone)


def _spans(form: "MultiDict[str, str]") -> list[tuple[list[str], str, str]]:
    times = zip(form.getlist("start"), form.getlist("end"), strict=False)
    return [(form.getlist(f"days{row}"), start, end) for row, (start, end) in enumerate(times)]


def _moment(seconds: float | None, zone: tzinfo | None) -> str:
    return "" if seconds is None else datetime.fromtimestamp(seconds, UTC).astimezone(zone).strftime(MOMENT)


def _time(minutes: int) -> str:
    return "{:02}:{:02}".format(*divmod(minutes % DAY, 60))
