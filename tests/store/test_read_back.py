"""Whatever the store accepts, it can read back and show. A stale change of rules is not accepted."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from doorward.access.person import Rules
from doorward.access.schedule import DAYS, MAX_WINDOWS, Schedule, refusal
from doorward.door.wording import words
from doorward.errors import InputError
from doorward.store.people import StaleRules
from support.stored import enrolment

shared_store = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
texts = st.text(st.characters() | st.just("\udcff"), max_size=20)
zones = st.integers(-12, 14).map(lambda hours: timezone(timedelta(hours=hours)))
times = st.integers(0, 24 * 60).map(lambda minute: f"{minute // 60:02}:{minute % 60:02}")
spans = st.lists(times, min_size=2, max_size=2, unique=True).map("-".join)
days = st.lists(st.sampled_from(DAYS), max_size=7).map(",".join)
parts = st.builds(
    lambda on, hours, times: f"{on} {','.join(hours * times)}",
    days,
    st.lists(spans, max_size=3),
    st.integers(1, 90),
)
schedules = st.lists(parts, min_size=1, max_size=3).map(";".join)
details = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts | st.integers(), inner, max_size=3),
    max_leaves=5,
)


@given(schedules)
@example("mon,tue,thu,fri,sun " + ",".join(["1:00-2:00"] * MAX_WINDOWS))
@example("sat;" * MAX_WINDOWS)
def test_a_schedules_stored_form_means_the_same(text):
    try:
        schedule = Schedule.parse(text)
    except InputError:
        assert text.count("-") != MAX_WINDOWS != text.count(";")
    else:
        assert Schedule.parse(str(schedule)) == schedule


def test_too_many_spans_are_refused():
    with pytest.raises(InputError, match="limit of 250 spans"):
        Schedule.parse("sat;" * (MAX_WINDOWS + 1))


@shared_store
@given(st.text(min_size=1, max_size=70), texts, st.none() | schedules, st.datetimes(timezones=zones), zones)
@example("Ann", "\udcff", "sat;" * 250, datetime.max.replace(tzinfo=UTC), timezone(timedelta(hours=14)))
@example("Ann", "", None, datetime.min.replace(tzinfo=UTC), timezone(timedelta(hours=-12)))
def test_a_resident_reads_back(store, name, consent, schedule, expires, zone):
    try:
        added = store.people.add(name, enrolment(), consent=consent, schedule=schedule, expires=expires)
    except InputError:
        assert store.people.all() == []
        return
    assert store.people.all() == [added] == [store.people.set_expiry(added.name, expires)]
    assert added.as_dict(zone)["name"] == added.name
    assert words(refusal(added, datetime(2027, 1, 1, tzinfo=zone))) in (
        None,
        "guest access has expired",
        "outside the scheduled hours",
    )
    assert store.people.set_rules(added.name, added.rules, added.rules) == added
    store.people.remove(added.name)


@shared_store
@given(texts, st.dictionaries(texts | st.integers(), details, max_size=3))
def test_an_event_reads_back(store, reason, details):
    event = store.log.append("fault", None, reason, details)
    assert repr(store.log.query(limit=1)) == repr([event])
    assert store.log.verify().last == event.id


def test_rules_are_saved_only_over_those_that_were_seen(place, store):
    seen = store.people.add("Ann", enrolment()).rules
    with place.store() as other:
        current = other.people.set_schedule("Ann", "sat").rules
    with pytest.raises(StaleRules) as stale:
        store.people.set_rules("Ann", seen, Rules(None, 4e9))
    assert (stale.value.current, store.people.get("Ann").rules) == (current, current)
    with pytest.raises(InputError, match="schedule"):
        store.people.set_rules("Ann", current, Rules("?", 4e9))
    saved = store.people.set_rules("Ann", current, Rules("Saturday", 4e9), zone=UTC)
    assert saved.rules == Rules("sat 00:00-24:00", 4e9)
    reasons = [event.reason for event in store.log.query(kind="access")]
    assert reasons == ["access ends at 2096-10-02T07:06:40+00:00", "may enter sat 00:00-24:00"]
