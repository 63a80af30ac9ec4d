from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.access.person import Person
from doorward.access.schedule import DAYS, Schedule, parse_moment, refusal
from doorward.errors import InputError
from doorward.identity.reasons import Reason

PARIS = ZoneInfo("Europe/Paris")
MONDAY = datetime(2027, 1, 4)
WEEK = 7 * 1440


@given(st.sets(st.integers(0, 6), min_size=1), st.integers(0, 1439), st.integers(1, 1439))
def test_a_window_covers_exactly_its_minutes_and_survives_being_stored(days, start, length):
    hours = "-".join(f"{m // 60 % 24:02}:{m % 60:02}" for m in (start, start + length))
    schedule = Schedule.parse(f"{', '.join(DAYS[day].title() for day in days)} {hours}")
    assert Schedule.parse(str(schedule)) == schedule
    inside = {(day * 1440 + start + step) % WEEK for day in days for step in range(length)}
    edges = [day * 1440 + start + step for day in range(7) for step in (-1, 0, length - 1, length)]
    for minute in [*edges, *range(0, WEEK, 240)]:
        assert schedule.allows(MONDAY + timedelta(minutes=minute)) == (minute % WEEK in inside)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("Weekdays 8:00 – 12:00, 13:00-18:00", "mon-fri 08:00-12:00; mon-fri 13:00-18:00"),
        ("fri-mon", "mon,fri-sun 00:00-24:00"),
        ("22:00-06:00\r\ntues", "mon-sun 22:00-06:00; tue 00:00-24:00"),
    ],
)
def test_spellings(text, stored):
    assert str(Schedule.parse(text)) == stored


@pytest.mark.parametrize(
    "text",
    ["", " ; ", "mon 9-5", "mon 9:00-5:00", "mon 08:00-08:00", "mon 25:00-26:00", "s", "mon-", "mon tue"],
)
def test_a_doubtful_schedule_is_refused(text):
    with pytest.raises(InputError):
        Schedule.parse(text)


@pytest.mark.parametrize(("night", "hours"), [("2027-03-27", 7), ("2027-06-05", 8), ("2027-10-30", 9)])
def test_a_night_shift_follows_the_wall_clock_through_a_clock_change(night, hours):
    person = Person(1, "Ann", 0, schedule="sat 22:00-06:00")
    noon = datetime.fromisoformat(f"{night} 12:00Z")
    moments = [(noon + timedelta(minutes=10 * step)).astimezone(PARIS) for step in range(144)]
    allowed = [moment for moment in moments if refusal(person, moment) is None]
    assert (len(allowed), f"{allowed[0]:%H:%M}", f"{allowed[-1]:%H:%M}") == (6 * hours, "22:00", "05:50")


def test_who_is_refused():
    now = datetime(2027, 1, 4, 12, tzinfo=UTC)
    guest = Person(1, "Ann", 0, expires=now.timestamp())
    assert refusal(guest, now - timedelta(seconds=1)) is None
    assert refusal(guest, now) is Reason.EXPIRED
    assert refusal(Person(1, "Ann", 0, suspended=True), now) is Reason.SUSPENDED
    assert refusal(None, now) is Reason.NOT_ENROLLED


def test_an_unset_clock_keeps_out_only_those_whose_access_depends_on_it():
    assert refusal(Person(1, "Ann", 0), None) is None
    assert refusal(Person(1, "Ann", 0, schedule="daily"), None) is Reason.CLOCK_UNSET
    assert refusal(Person(1, "Ann", 0, expires=4e9), None) is Reason.CLOCK_UNSET


def test_moments():
    assert parse_moment("2027-03-28", PARIS).isoformat() == "2027-03-29T00:00:00+02:00"
    assert parse_moment("2027-03-28", PARIS, end_of_day=False).isoformat() == "2027-03-28T00:00:00+01:00"
    assert parse_moment("2027-03-01 18:00Z", PARIS).hour == 19
    assert abs(parse_moment("3d", PARIS) - datetime.now(UTC) - timedelta(days=3)) < timedelta(minutes=1)
    for text in ("", "01/03/2027", "2027-02-30", "9999-12-31", "99999999999d"):
        with pytest.raises(InputError, match="not a time"):
            parse_moment(text, PARIS)
