"""The form for when someone may enter: to and from the store's schedule text and expiry."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from werkzeug.datastructures import MultiDict

from doorward.door.schedule import DAY, Schedule, parse_moment
from doorward.errors import InputError

MOMENT = "%Y-%m-%dT%H:%M"


@dataclass(frozen=True)
class Row:
    days: frozenset[int] = frozenset()
    start: str = "08:00"
    end: str = "18:00"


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
        for row, (start, end) in enumerate(zip(form.getlist("start"), form.getlist("end"), strict=False))
        if (days := form.getlist(f"days{row}"))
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


def _time(minutes: int) -> str:
    return "{:02}:{:02}".format(*divmod(minutes % DAY, 60))
