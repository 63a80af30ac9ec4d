"""Refusals in the owner's words, a resident's last visits, events by date, and pictures."""

import html
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from doorward.door.sighting import Sighting
from doorward.door.wording import WORDS, words
from doorward.identity.reasons import Reason
from doorward.speech.advice import SpeechAdvice
from doorward.store.log import LogEntry
from doorward.store.visits import Visits
from doorward.vision.advice import Advice, NotLive
from doorward.web import history, refusals
from support.console import REFUSED, form_fields
from support.stored import enrolment

NEVER_EXPLAINED = {
    *(reason for reason in Reason if reason.name.startswith("GRANTED")),
    Reason.MATCH,
    Reason.DIGITS_UNCHECKED,  # only `check` gives these two, and it logs nothing
    Reason.LIVENESS_UNCHECKED,
    Reason.INTERRUPTED,  # the event's own sentence says by what
}
SIGHTING = Sighting(np.full((48, 64), 128, np.uint8))


def entry(kind="denied", reason="", at=0.0, **details):
    return LogEntry(int(at), at, kind, "Ada", reason, details)


def refuse(store, reason, person="Ada", **details):
    return store.log.append("denied", person, words(reason), {"why": reason.value} | details)


def before_a_tap(page):
    return html.unescape(re.sub(r"<details.*?</details>", "", page, flags=re.DOTALL))


def test_every_refusal_is_explained_without_a_figure():
    events = [entry(why=reason.value) for reason in set(Reason) - NEVER_EXPLAINED]
    events += [entry(why="poor_sample", advice=advice.value) for advice in (*Advice, *SpeechAdvice)]
    events += [entry(why="not_live", not_live=fault.value) for fault in NotLive]
    explained = [refusals.explain(event) for event in events]
    assert [event.details for event, found in zip(events, explained, strict=True) if not found] == []
    assert len({found.what for found in explained}) == len(events)
    assert not re.search(r"\d", " ".join(" ".join(found) for found in explained))
    assert len({member.value for member in WORDS}) == len(WORDS), "the log tells them apart by value"


@pytest.mark.parametrize(
    ("reason", "details", "said"),
    [
        ("the voice does not match the face", {}, "did not sound like them"),
        ("the face does not look live", {"liveness": "the face looks like a print or a screen"}, "a print"),
        ("the sample is too poor to judge: the face is too dark: more light is needed", {}, "too dark"),
    ],
)
def test_an_entry_from_the_first_release_is_explained_too(reason, details, said):
    assert said in refusals.explain(entry(reason=reason, **details)).what


def test_what_made_it_hard_is_told_beside_what_failed():
    what, todo = refusals.explain(entry(why="wrong_digits", advice="noisy"))
    assert "other digits" in what and "too noisy" in what and "speak up" in todo


def test_the_figures_are_behind_a_tap(owner, store):
    refuse(store, Reason.NOT_LIVE, None, **REFUSED | {"live": False, "not_live": "still_mouth"})
    store.log.append("denied", None, "the camera delivers nothing", {"why": "interrupted"})
    page = owner.get("/events").text
    assert "needs 2.0" in page and "Not a live face" in page
    seen = before_a_tap(page)
    assert "needs" not in seen and "Not a live face" not in seen
    assert "as with a photo" in seen and "A scarf" in seen and "The camera delivers nothing." in seen


def test_tries_close_together_are_one_visit_until_the_door_opens():
    tries = [("denied", 0), ("granted", 10), ("granted", 20), ("denied", 30), ("denied", 80), ("denied", 500)]
    visits = history.last_visits(entry(kind, at=at) for kind, at in tries)
    assert [(len(visit.tries), visit.admitted) for visit in visits] == [
        (1, False),
        (2, False),
        (1, True),
        (2, True),
    ]


def test_new_samples_are_suggested_only_where_they_would_help(owner, store, door):
    def visits(reason, count):
        refused = []
        for _ in range(count):
            refused.append(refuse(store, reason))
            store.log.append("granted", "Ada", words(Reason.GRANTED))
        return refused

    def suggested():
        return "Add samples" in owner.get("/people/1").text

    store.people.add("Ada", enrolment())
    assert "not come to the door yet" in owner.get("/people/1").text
    visits(Reason.WRONG_DIGITS, 3)
    visits(Reason.VOICE, 2)
    assert not suggested() and "Let in at 5 of 5" in owner.get("/people/1").text
    [third] = visits(Reason.WEAK, 1)
    assert suggested()
    owner.post(f"/events/{third.id}/disown")
    assert not suggested(), "that was someone else"
    visits(Reason.WEAK, 1)
    assert suggested()
    store.people.add("Ada", enrolment(), mode="add")
    assert not suggested()


def test_events_are_found_by_the_doors_own_days(owner, store, monkeypatch):
    for moment in ("03-27T23:59", "03-28T00:00", "03-28T23:59", "03-29T00:00"):  # a day of 23 hours
        seconds = (
            datetime.fromisoformat(f"2027-{moment}").replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp()
        )
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda seconds=seconds: seconds)
            store.log.append("locked", None, f"at {moment}")
    query = "since=2027-03-28&until=2027-03-28"
    page = owner.get(f"/events?{query}").text
    assert re.findall(r"At (\S+)\.", page) == ["03-28T23:59", "03-28T00:00"]
    assert len(owner.get(html.unescape(re.search(r'href="(/events.json\S+)"', page)[1])).json) == 2


@pytest.mark.parametrize(
    ("since", "until"), [("2027-03-02", "2027-03-01"), ("3d", ""), ("", "9999-12-31"), ('"><b>', "")]
)
def test_days_that_make_no_sense_are_refused_and_kept(owner, since, until):
    answer = owner.get("/events", query_string={"since": since, "until": until})
    assert answer.status_code == 400
    assert form_fields(answer.text, "/events") == {"since": [since], "until": [until]}


def test_pictures_from_turning_them_on_to_erasing_them(owner, store, door):
    def stranger():
        event = store.log.append("stranger", None, "an unknown face is at the door")
        Visits(door.home, store).record(event, SIGHTING)
        return f"/events/{event.id}"

    store.people.add("Ada", enrolment())
    assert owner.get(f"{stranger()}.jpg").status_code == 404, "they are off by default"
    owner.post("/events/pictures/enabled/on")
    assert not door.home.settings().snapshots.home_assistant
    owner.post("/events/pictures/home_assistant/on")
    assert door.home.settings().snapshots.home_assistant
    visit = stranger()
    picture = owner.get(f"{visit}.jpg")
    assert picture.data.startswith(b"\xff\xd8") and picture.headers["Cache-Control"] == "no-store"
    assert all(f"{visit}.jpg" in owner.get(path).text for path in (visit, "/events", "/api/recent"))

    assert "Choose who it was" in owner.post(f"{visit}/confirm", person="").text
    assert owner.post(f"{visit}/confirm", person=1).status_code == 303
    page = owner.get(visit).text
    assert "that was <bdi>Ada" in page and "That was not <bdi>Ada" in page
    owner.post(f"{visit}/disown")
    assert "that was someone else" in owner.get(visit).text

    owner.post("/events/pictures/enabled/off")
    owner.post("/events/pictures/enabled/on")
    assert owner.get(f"{visit}.jpg").status_code == 404 and not door.home.settings().snapshots.home_assistant
    assert owner.get(f"/events/{10**30}").status_code == 404


def test_the_log_and_health_outlive_a_mistake_in_the_settings(owner, store, door):
    refuse(store, Reason.VOICE, None)
    door.home.write_private("doorward.toml", b"[lock]\npinn = 17")
    assert "did not sound like them" in owner.get("/events").text
    assert "pinn" in owner.get("/health").text
