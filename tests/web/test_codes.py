"""Renaming, PINs, cards and one-time codes."""

import io
import re
from datetime import timedelta

import cv2
import pytest

from doorward.access.credentials import Credential
from doorward.store.clock import WallClock
from doorward.tools.staging import cast
from doorward.web.schedule_form import MOMENT
from support.console import form_fields
from support.stored import enrolment


@pytest.fixture
def ada(store):
    store.people.add("Ada", enrolment())
    store.people.add("Bo", enrolment())
    return store.people.get("Ada")


@pytest.fixture
def now(store, door):
    clock = WallClock(store, door.home.settings().clock)
    clock.confirm("cli")
    return clock.now()


def alert(answer):
    return re.search(r'role="alert"[^>]*>(.*?)</p>', answer.text)[1]


@pytest.mark.parametrize(("typed", "complaint"), [("bo", "already named"), ('"><b>' * 20, "64")])
def test_a_refused_name_stays_in_its_field(owner, ada, store, typed, complaint):
    answer = owner.post("/people/1/rename", name=typed)
    assert answer.status_code == 400 and complaint in alert(answer) and "New samples" not in alert(answer)
    assert form_fields(answer.text, "/people/1/rename") == {"name": [typed]}
    assert owner.post("/people/1/rename", name="Ada L.").status_code == 303
    assert store.people.get("Ada L.").id == ada.id


@pytest.mark.parametrize(
    ("kind", "bad", "good"), [("pin", "987654", "480 913"), ("card", "77x31", "12,3456")]
)
def test_a_pin_or_card_is_set_and_removed_and_never_shown(owner, ada, store, kind, bad, good):
    answer = owner.post(f"/people/1/{kind}", **{kind: bad})
    assert answer.status_code == 400 and alert(answer) and bad not in answer.text
    assert owner.post(f"/people/1/{kind}", **{kind: good}).status_code == 303
    assert store.credentials.holds(ada, getattr(Credential, kind)(good))
    assert all(good not in owner.get(path).text for path in ("/people/1", "/events", "/events.json"))
    owner.post(f"/people/1/{kind}/remove")
    assert store.credentials.kinds("Ada") == []


def test_a_face_alone_is_enrolled_and_then_asks_for_a_pin(owner, store, bundle):
    def upload(content):
        fields = {"name": "Bo", "consent": "yes", "stay": "resident", "hours": "any", "voice": "no"}
        return owner.post("/api/enrol/upload", photos=(io.BytesIO(content), "Bö.png"), **fields).json

    assert "Bö.png: it is not a photo" in upload(b"not a photo")["error"]
    result = upload(cv2.imencode(".png", cast.astronaut(bundle).photos[0])[1].tobytes())["result"]
    assert result["needs_code"] and store.people.get("Bo").voices == 0
    assert "until they have a PIN or a card" in owner.get(result["page"]).text
    assert "Needs a PIN or a card" in owner.get("/people").text


def test_a_card_is_read_at_the_door(owner, ada, store, door):
    door.read_card = lambda: Credential.card("12,3456")
    assert owner.post("/people/1/card/read").status_code == 303
    assert store.credentials.card_holder(Credential.card("12,3456")).name == "Ada"
    assert "belongs to Ada" in alert(owner.post("/people/2/card/read"))


def test_a_code_is_shown_once_and_can_be_revoked(owner, store, now):
    usual = form_fields(owner.get("/codes").text, "/codes")
    assert owner.post("/codes", **usual | {"guest": "<b>Courier"}).status_code == 303
    page = owner.get("/codes").text
    digits = re.search(r'id="issued">([\d ]+)<', page)[1]
    assert "<bdi>&lt;b&gt;Courier" in page and digits not in owner.get("/codes").text
    owner.post("/codes/1/revoke")
    code, refusal = store.codes.redeem(digits.replace(" ", ""), now)
    assert (code.guest, refusal) == ("<b>Courier", "code_revoked")
    assert "nothing to revoke" in alert(owner.post("/codes/1/revoke"))


@pytest.mark.parametrize(("starts", "ends"), [(2, 1), (None, 1), (1, 40)])
def test_a_refused_code_keeps_what_was_typed(owner, store, now, starts, ends):
    starts, ends = (f"{now + timedelta(days=days):{MOMENT}}" if days else "" for days in (starts, ends))
    typed = {"guest": ['"Zoë"'], "from": ["later"], "starts": [starts], "ends": [ends]}
    answer = owner.post("/codes", **typed)
    assert answer.status_code == 400 and alert(answer) and store.codes.all() == []
    assert form_fields(answer.text, "/codes") == typed


@pytest.mark.parametrize(("part", "value"), [("keys", "1#"), ("card", "12,3456"), ("bell", "")])
def test_a_real_door_has_no_simulated_keypad(owner, part, value):
    assert "Only the demo" in owner.post(f"/api/simulate/{part}", value=value).json["error"]
