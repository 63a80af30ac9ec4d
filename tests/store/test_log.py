import csv
import io
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from doorward.errors import CheckFailed, InputError, StoreError
from doorward.store import export
from doorward.store.log import PAGE
from support.stored import edit, enrolment


def fill(store, count):
    with store.database.writing():
        for number in range(count):
            store.log.append("denied" if number % 2 else "granted", None, f"visit {number}")


def test_the_log_and_its_file_are_bounded(place):
    place.change_settings("log", max_events=100)
    with place.store() as store:
        fill(store, 300)
        size = place.store_path.stat().st_size
        fill(store, 1000)
        assert [event.id for event in store.log.query(limit=None)] == list(range(1300, 1200, -1))
        assert store.log.verify().first == 1201
    assert place.store_path.stat().st_size <= size + 4 * 4096


def test_filters_and_paging(store):
    store.people.add("Ann", enrolment())
    fill(store, PAGE + 10)
    store.log.append("granted", "ann", "welcome", {"score": np.float32(1.5), "live": np.True_})
    [event] = store.log.query(kind="granted", person="ANN")
    assert (event.person, event.reason, event.details) == ("Ann", "welcome", {"score": 1.5, "live": True})
    assert [event.id for event in store.log.query(kind="denied", before=8, limit=2)] == [7, 5]
    now, hour = datetime.now(UTC), timedelta(hours=1)
    assert len(store.log.query(since=now - hour, until=now + hour, limit=None)) == PAGE + 12
    assert store.log.query(since=now + hour) == store.log.query(until=now - hour) == []
    with pytest.raises(InputError, match="nobody named"):
        store.log.query(person="Bob")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("UPDATE events SET kind = 'denied' WHERE id = 3", "event 3 was altered"),
        ("UPDATE events SET time = time - 3600 WHERE id = 3", "event 3 was altered"),
        ("UPDATE events SET person = 1 WHERE id = 3", "event 3 was altered"),
        ("UPDATE events SET record = (SELECT record FROM events WHERE id = 1) WHERE id = 3", "event 3"),
        ("INSERT INTO events SELECT 9, time, kind, person, record FROM events WHERE id = 1", "event 9"),
        ("DELETE FROM events WHERE id = 3", "event 3 is missing"),
        ("DELETE FROM events WHERE id = 1", "event 1 is missing"),
        ("DELETE FROM events WHERE id = 6", "event 6 is missing"),
        ("DELETE FROM events", "event 6 is missing"),
    ],
)
def test_tampering_shows_and_later_events_do_not_hide_it(place, store, sql, message):
    fill(store, 6)
    assert store.log.verify().last == 6
    edit(place, sql)
    for _ in range(2):
        with pytest.raises(CheckFailed, match=message):
            store.log.verify()
        store.log.append("granted")


def test_the_log_cannot_be_restarted_by_deleting_its_ends(place, store):
    fill(store, 2)
    edit(place, "DELETE FROM events")
    edit(place, "DELETE FROM vault WHERE name = 'log ends'")
    with pytest.raises(StoreError, match="tampered"):
        store.log.verify()


def test_an_altered_event_is_marked_and_the_rest_stay_readable(place, store):
    fill(store, 3)
    edit(place, "UPDATE events SET kind = 'granted' WHERE id = 2")
    assert [event.kind for event in store.log.query()] == ["granted", "damaged", "granted"]


def test_exports_keep_names_as_text_and_stay_valid(store):
    store.people.add("=1+1", enrolment())
    store.log.append("denied", "=1+1", 'a "quoted",\nreason', {"score": float("-inf")})
    as_csv, as_json = io.StringIO(newline=""), io.StringIO()
    export.write_csv(as_csv, store.log.query(limit=1), UTC)
    export.write_json(as_json, store.log.query(limit=1), UTC)
    [row] = csv.DictReader(io.StringIO(as_csv.getvalue(), newline=""))
    assert (row["person"], row["reason"]) == ("'=1+1", 'a "quoted",\nreason')
    [event] = json.loads(as_json.getvalue())
    assert (event["person"], event["details"], event["time"]) == ("=1+1", {"score": None}, row["time"])
