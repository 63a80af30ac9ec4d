import ast
import base64
import csv
import io
import re
import time
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape
from werkzeug.datastructures import MultiDict

import doorward
from doorward.access.prompt_budget import Tally
from doorward.access.schedule import DAY, DAYS, Schedule, Window
from doorward.web import schedule_form
from doorward.web.pages.enrol import UPLOAD_BYTES
from doorward.web.state import VIEW_SECONDS
from support.console import AWKWARD_NAMES, REFUSED, form_fields
from support.stored import enrolment

ACCESS = "/people/1/access"
ALWAYS = {"stay": "resident", "hours": "any"}


def shown(owner):
    return form_fields(owner.get("/people/1").text, ACCESS)


def save(owner, fields, **typed):
    return owner.post("/people/1/access", **fields | typed)


def test_the_view_has_a_small_picture_and_the_box_that_goes_with_it(owner):
    view = owner.get("/api/view").json
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(view["jpeg"]), np.uint8), cv2.IMREAD_UNCHANGED)
    assert picture.shape == (480, 640)
    assert (view["frame_width"], view["box"], view["prompt"]) == (1280, [400, 200, 400, 480], "4719")


def test_a_lost_camera_shows_no_old_picture(owner, door):
    door.become(frame=None, box=None, health={"camera": "the camera delivers nothing"})
    assert owner.get("/api/view").json["jpeg"] is None
    assert "The camera delivers nothing." in owner.get("/health").text


def test_eager_watchers_share_one_look_at_the_daemon(owner, door):
    start = time.monotonic()
    for _ in range(100):
        owner.get("/api/view")
    assert door.looks <= 1 + (time.monotonic() - start) / VIEW_SECONDS


def test_unlocking_says_who_asked_and_whether_it_worked(owner, door):
    stamp = owner.get("/api/view").json["stamp"]
    for undated in ({}, {"stamp": "undefined"}, {"stamp": "nan"}, {"stamp": "inf"}):
        assert owner.post("/api/unlock", **undated).status_code == 400
    assert owner.post("/api/unlock", stamp=stamp).status_code == 200
    assert (door.unlocks, door.givens) == (["console at 127.0.0.1"], [stamp])
    door.become(observing=True)
    assert "stayed locked" in owner.post("/api/unlock", stamp=stamp).json["error"]


def test_names_stay_text_on_every_page_and_in_the_exports(owner, store):
    for name in AWKWARD_NAMES:
        number = store.people.add(name, enrolment()).id
        store.log.append("granted", name, "face and voice match")
        for path in ("/people", f"/people/{number}", f"/enrol?person={number}", "/events", "/api/recent"):
            page = owner.get(path).text
            assert f"<bdi>{escape(name)}</bdi>" in page and "<img src=x" not in page
    assert [event["person"] for event in owner.get("/events.json?kind=granted").json] == AWKWARD_NAMES[::-1]
    table = csv.DictReader(io.StringIO(owner.get("/events.csv?kind=granted").data.decode("utf-8-sig")))
    assert [row["person"] for row in table] == [name.replace("=1", "'=1") for name in AWKWARD_NAMES[::-1]]


def test_an_event_shows_each_score_against_its_threshold(owner, store):
    store.log.append("denied", None, "the voice does not match the face", REFUSED)
    store.log.append("denied", None, "odd", {"face_score": float("nan"), "face_threshold": 1.0})
    page = owner.get("/events").text
    assert "The voice does not match the face." in page
    assert re.findall(r'class="score (\w+)".*?<b>(\S+)</b> needs ([\d.]+)', page, re.DOTALL) == [
        ("good", "11.3", "2.0"),
        ("bad", "-4.6", "1.5"),
        ("bad", "6.7", "9.2"),
    ]


def test_paging_keeps_the_filter_and_misses_nothing(owner, store):
    with store.database.writing():
        for number in range(100):
            store.log.append("fault" if number % 2 else "locked", None, f"number {number}")
    seen, path = [], "/events?kind=fault"
    while path:
        page = owner.get(path).text
        seen += map(int, re.findall(r"Number (\d+)", page))
        older = re.search(r'href="(\S+)">Older', page)
        path = older and older[1].replace("&amp;", "&")
    assert seen == list(range(99, 0, -2))


def test_hours_and_a_guest_pass_are_saved_in_the_doors_time_zone(owner, store):
    store.people.add("Ada", enrolment())
    form = {"stay": "guest", "until": "2031-07-01T18:00", "hours": "set", "days0": ["Fri", "Sat"]}
    for _ in range(2):
        save(owner, shown(owner), **form, start=["22:00", "08:00"], end=["02:00", "18:00"])
    ada = store.people.get("Ada")
    assert (ada.schedule, ada.expires) == (
        "fri-sat 22:00-02:00",
        datetime(2031, 7, 1, 16, tzinfo=UTC).timestamp(),
    )
    assert [event.details for event in store.log.query("access")] == [{"by": "console"}] * 2
    save(owner, shown(owner), **ALWAYS)
    assert (store.people.get("Ada").schedule, store.people.get("Ada").expires) == (None, None)


@pytest.mark.parametrize(
    "form",
    [
        {},
        ALWAYS | {"hours": "set", "start": "08:00", "end": "18:00"},
        ALWAYS | {"hours": "set", "days0": "Mon", "start": "", "end": ""},
        ALWAYS | {"stay": "guest", "until": ""},
        ALWAYS | {"stay": "guest", "until": "soon"},
    ],
)
def test_a_half_filled_form_never_widens_access(owner, store, form):
    before = store.people.add("Ada", enrolment(), schedule="mon 08:00-09:00", expires=datetime.now(UTC))
    assert owner.post("/people/1/access", seen=shown(owner)["seen"], **form).status_code == 400
    assert store.people.get("Ada") == before


def test_a_stale_save_is_refused_and_shows_what_changed(owner, store):
    store.people.add("Ada", enrolment())
    opened = shown(owner)
    store.people.set_schedule("Ada", "mon 08:00-09:00")
    ada = store.people.set_expiry("Ada", datetime(2031, 7, 1, 16, 0, 30, tzinfo=UTC))
    for fields in (opened, ALWAYS):
        answer = save(owner, fields)
        assert answer.status_code == 409 and store.people.get("Ada") == ada
        assert "Now <b>Mon 08:00-09:00</b>; was any time" in answer.text
        assert "Now <b>1 Jul 2031, 18:00</b>; was never" in answer.text
    assert save(owner, form_fields(answer.text, ACCESS)).status_code == 303
    assert store.people.get("Ada") == ada, "saving again must not undo what the owner never touched"


def test_a_stale_save_keeps_what_was_typed_beside_what_was_set_meanwhile(owner, store):
    store.people.add("Ada", enrolment())
    opened = shown(owner)
    expires = store.people.set_expiry("Ada", datetime(2031, 7, 1, 16, tzinfo=UTC)).expires
    answer = save(owner, opened, hours="set", days0=["Tue", "Sun"])
    assert answer.status_code == 409 and "<dt>Hours" not in answer.text
    assert save(owner, form_fields(answer.text, ACCESS)).status_code == 303
    ada = store.people.get("Ada")
    assert (Schedule.parse(ada.schedule), ada.expires) == (Schedule.parse("tue,sun 08:00-18:00"), expires)


def test_a_change_to_something_else_makes_no_page_stale(owner, store):
    store.people.add("Ada", enrolment())
    opened = shown(owner)
    store.people.suspend("Ada")
    store.people.recount_prompts("Ada", Tally(2, 2).onto)
    assert save(owner, opened, hours="set", days0="Mon").status_code == 303
    assert store.people.get("Ada").suspended


@pytest.mark.parametrize(
    "typed",
    [
        {"stay": ["guest"], "until": [""], "days0": ["Wed"], "start": ["09:15", "08:00"]},
        {"stay": ["guest"], "until": ["2031-07-01T18:00"], "start": ["07:30", "08:00"]},
        {"days0": ["Wed"], "start": ['"><b>', "08:00"]},
    ],
)
def test_a_refused_form_keeps_what_was_typed(owner, store, typed):
    store.people.add("Ada", enrolment())
    sent = shown(owner) | {"hours": ["set"], "end": ["17:45", "18:00"]} | typed
    answer = save(owner, sent)
    assert answer.status_code == 400 and "Nothing was changed" in answer.text
    assert form_fields(answer.text, ACCESS) == sent


def test_no_message_that_the_console_shows_names_a_command_line_option():
    package = Path(doorward.__file__).parent
    shown_here = (
        "web/**/*.py",
        "enrolment/**/*.py",
        "access/*.py",
        "daemon/**/*.py",
        *(f"store/{name}.py" for name in ("people", "codes", "credentials", "visits", "log", "clock")),
    )
    assert all(any(package.glob(pattern)) for pattern in shown_here)
    for path in (path for pattern in shown_here for path in package.glob(pattern)):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [
            str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
        ]
        assert not [text for text in texts if re.search(r"\s--[a-z]", text)], path


@given(
    st.lists(
        st.tuples(st.frozensets(st.integers(0, 6), min_size=1), *[st.integers(0, DAY - 1)] * 2), max_size=8
    )
)
def test_saving_the_form_unchanged_keeps_any_schedule(spans):
    windows = [Window(days, start, start + max(length, 1)) for days, start, length in spans]
    text = str(Schedule((*windows, Window(frozenset([0]), 0, DAY))))
    form = MultiDict({"hours": "set"})
    for number, row in enumerate(schedule_form.rows(text)):
        form.update({f"days{number}": [DAYS[day] for day in row.days], "start": row.start, "end": row.end})
    assert schedule_form.schedule(form) == text


def test_suspend_resume_clear_and_remove(owner, store):
    store.people.add("Ada", enrolment())
    store.people.recount_prompts("Ada", Tally(6, 6).onto)
    owner.post("/people/1/suspend")
    assert store.people.get("Ada").suspended and "Access is suspended" in owner.get("/people").text
    assert "Clear the delay" in owner.get("/people/1").text
    owner.post("/people/1/resume")
    owner.post("/people/1/clear")
    assert (store.people.get("Ada").suspended, store.people.get("Ada").prompts) == (False, 0)
    owner.post("/people/1/remove")
    store.people.add("Bo", enrolment())
    assert "Ada" not in owner.get("/events").text
    assert owner.post("/people/1/remove").status_code == 404, "a stale page must not remove the next person"


@pytest.mark.parametrize("path", ["/api/enrol/start", "/api/enrol/upload"])
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"consent": ""}, "consent"),
        ({"name": " "}, "name is empty"),
        ({"name": "ADA"}, "Ada is taken"),
        ({"mode": "replace"}, "Nobody named"),
        ({"stay": "guest", "until": "2020-01-01T00:00"}, "already have ended"),
    ],
)
def test_an_enrolment_is_refused_before_anything_is_recorded(owner, store, path, change, complaint):
    ada = store.people.add("Ada", enrolment())
    answer = owner.post(path, **ALWAYS | {"name": "Bo", "consent": "yes"} | change)
    assert answer.status_code == 400 and complaint in answer.json["error"]
    assert store.people.all() == [ada] and owner.get("/api/enrol").json == {}


def test_an_upload_past_the_limit_is_refused_unread(owner):
    body = io.BytesIO(b"--x\r\n")
    answer = owner.client.post(
        "/api/enrol/upload",
        input_stream=body,
        content_type="multipart/form-data; boundary=x",
        environ_overrides={"CONTENT_LENGTH": str(UPLOAD_BYTES + 1)},
        headers={"X-CSRF-Token": owner.token},
    )
    assert (answer.status_code, body.tell()) == (413, 0) and "250 MB" in answer.json["error"]
