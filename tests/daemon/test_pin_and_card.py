"""A PIN or card at the real daemon: it replaces the voice, and never the live face."""

import logging
import threading
from dataclasses import replace

import numpy as np
import pytest

from doorward.access.credentials import Credential, CredentialKind
from doorward.access.guess_budget import FREE_TRIES, REFILL_SECONDS
from doorward.daemon.control.client import ControlClient
from doorward.daemon.services import services
from doorward.daemon.stored_credentials import StoredCredentials
from doorward.door.orders import GRANT_SECONDS
from doorward.errors import InputError
from doorward.identity.reasons import Reason
from doorward.store.records import Enrolment
from doorward.tools.staging.stage import Stage
from support import door as toy
from support import keypad
from support.door import ANNA, BEN, STRANGER, VECTORS, actor, eventually
from support.keypad import CARD, OTHER_PIN, PIN, photo, silent


@pytest.fixture
def house():
    return keypad.household()


@pytest.fixture
def door(house):
    with keypad.running(house) as door:
        yield door


@pytest.mark.parametrize(("entry", "method"), [(PIN, "pin"), (CARD, "card")])
def test_it_opens_with_its_owners_live_face(door, entry, method):
    event = door.enter(entry, silent(ANNA))
    assert (event.kind, event.person, event.details.method) == ("granted", "Anna", method)
    assert door.moves() == [True]
    assert not door.of("denied")


@pytest.mark.parametrize(
    ("entry", "visitor", "why", "person"),
    [
        (PIN, None, Reason.NO_FACE_WITH_CREDENTIAL, None),
        (CARD, None, Reason.NO_FACE_WITH_CREDENTIAL, "Anna"),
        (PIN, silent(STRANGER), Reason.NO_FACE_WITH_CREDENTIAL, None),
        (CARD, silent(BEN), Reason.NO_FACE_WITH_CREDENTIAL, "Anna"),
        (PIN, silent(BEN), Reason.WRONG_CREDENTIAL, "Ben"),
        (OTHER_PIN, silent(ANNA), Reason.WRONG_CREDENTIAL, "Anna"),
        ("123,45679", silent(ANNA), Reason.WRONG_CREDENTIAL, "Anna"),
        (Credential.card(CARD).digits, silent(ANNA), Reason.WRONG_CREDENTIAL, "Anna"),  # typed, not shown
        (PIN, photo(ANNA), Reason.NOT_LIVE, "Anna"),
        (CARD, photo(ANNA, beside=STRANGER), Reason.NOT_LIVE, "Anna"),
    ],
)
def test_nothing_less_opens(door, entry, visitor, why, person):
    event = door.enter(entry, visitor)
    assert (event.kind, event.details.why, event.person) == ("denied", why, person)
    assert door.moves() == []


def test_a_stranger_cannot_do_the_blinking_for_a_photo(door):
    door.stage.enter(photo(ANNA))
    door.panel.press(f"{PIN}#")
    door.daemon.flush()
    door.stage.wait(2)
    assert door.daemon.checking
    door.stage.enter(replace(photo(STRANGER), poses=actor(STRANGER).poses[1:2]))
    assert door.stage.wait(15, door.decisions)
    assert door.moves() == []


def test_a_photo_learns_nothing_from_how_soon_it_is_refused(door):
    waits = []
    for pin in (PIN, OTHER_PIN):
        began = door.stage.clock()
        door.enter(pin, photo(ANNA))
        waits.append(door.stage.clock() - began)
    assert waits[0] == pytest.approx(waits[1], abs=0.25)


def test_it_takes_the_place_of_a_prompt_under_way_and_no_other_follows(door, house):
    door.stage.enter(silent(ANNA))
    assert door.until("prompt")
    door.panel.press(f"{PIN}#")
    assert door.until("granted")
    door.stage.wait(10)
    assert len(door.of("prompt")) == 1 and not door.of("denied")
    with house.store() as store:
        assert store.people.get("Anna").prompts == 0


def test_the_face_may_come_after_the_card_but_only_within_the_time_limit(door):
    for seconds, kind in ((11, "denied"), (4, "granted")):
        door.panel.show_card(CARD)
        door.daemon.flush()
        door.stage.wait(seconds)
        door.stage.enter(silent(ANNA))
        door.stage.wait(5)
        door.stage.leave()
        door.stage.wait(4)
        assert door.decisions()[-1].kind == kind
    assert door.moves().count(True) == 1


def test_a_card_that_is_held_to_the_reader_is_one_try(door):
    for _ in range(20):
        door.panel.show_card(CARD)
        door.daemon.flush()
        door.stage.wait(0.3)
    door.stage.wait(15)
    assert len(door.decisions()) == 1


def test_the_residents_rules_apply(door, house):
    with house.store() as store:
        store.people.suspend("Anna")
    assert door.enter(PIN, silent(ANNA)).details.why is Reason.SUSPENDED
    with house.store() as store:
        store.people.resume("Anna")
        store.credentials.remove("Anna", CredentialKind.CARD)
    assert door.enter(CARD, silent(ANNA)).details.why is Reason.WRONG_CREDENTIAL
    assert door.moves() == []


def test_it_needs_the_camera_but_not_the_microphone(door):
    door.stage.unplugged = {"camera"}
    door.stage.wait(3)
    assert door.enter(PIN, silent(ANNA)).kind == "denied"
    door.stage.unplugged = {"microphone"}
    door.stage.wait(3)
    assert door.enter(PIN, silent(ANNA)).kind == "granted"


def test_observing_decides_and_stays_locked(house):
    with keypad.running(house, observe=True) as door:
        assert door.enter(PIN, silent(ANNA)).details.observed
        assert door.moves() == []


def test_failed_tries_block_one_residents_keypad_through_a_restart_and_nothing_else(house):
    with house.store() as store:
        store.tries.save(store.people.get("Anna").id, FREE_TRIES - 1)
    with keypad.running(house) as door:
        assert door.enter(OTHER_PIN, silent(ANNA)).details.why is Reason.WRONG_CREDENTIAL
    with keypad.running(house) as door:
        assert door.enter(PIN, silent(ANNA)).details.why is Reason.TOO_MANY_CREDENTIALS
        assert door.moves() == []
        assert door.enter(OTHER_PIN, silent(BEN)).kind == "granted"
        assert door.enter(keypad.issue(house)).kind == "granted"
        door.stage.wait(4)
        assert door.visit(actor(ANNA)).granted
        door.stage.skip(REFILL_SECONDS)
        assert door.enter(PIN, silent(ANNA)).kind == "granted"


def test_a_found_card_uses_up_its_holders_tries_and_a_pin_without_a_face_nobodys(door, house):
    door.enter(PIN, silent(STRANGER))
    door.enter(CARD, silent(STRANGER))
    with house.store() as store:
        assert store.tries.all() == {store.people.get("Anna").id: 1}


def test_a_resident_without_a_voice_is_asked_for_the_pin_and_no_voice_opens_for_them(house):
    with house.store() as store:
        samples = [np.zeros((160, 160), np.uint8)], []
        enrolment = Enrolment(store.bundles.active_id(), VECTORS[[ANNA]], VECTORS[:0], *samples)
        store.people.add("Anna", enrolment, mode="replace")
    with keypad.running(house) as door:
        assert not door.visit(actor(ANNA)).granted
        assert not door.of("prompt") and ["PIN" in event.reason for event in door.of("advice")] == [True]
        assert door.enter(PIN, silent(ANNA)).kind == "granted"
        assert door.visit(actor(BEN)).granted


def test_nothing_secret_is_reported_logged_or_stored(door, house, caplog):
    caplog.set_level(logging.DEBUG)
    events = []
    door.daemon.subscribe(events.append)
    code = keypad.issue(house)
    for entry in (PIN, CARD, OTHER_PIN, code, code):
        door.enter(entry, silent(ANNA))
    door.daemon.flush()
    with house.store() as store:
        logged = [(entry.reason, entry.details) for entry in store.log.query(limit=None)]
    told = f"{[(e.reason, e.details) for e in events]} {logged} {caplog.text}"
    told += house.store_path.read_bytes().decode("latin-1")
    assert not [secret for secret in (PIN, OTHER_PIN, code, Credential.card(CARD).digits) if secret in told]


def test_a_card_is_read_at_the_door_for_a_resident(door, house):
    with services(door.daemon):
        reading = threading.Thread(target=ControlClient(house).read_card, args=("Ben", "test"))
        reading.start()
        eventually(lambda: door.panel.show_card("7,7") or not reading.is_alive())
    door.stage.wait(22)
    assert door.moves() == []
    assert door.enter("7,7", silent(BEN)).kind == "granted"


def test_only_a_simulated_keypad_can_be_pressed_over_the_socket(house):
    client, code = ControlClient(house), keypad.issue(house)
    with toy.running(house) as door, services(door.daemon):
        assert client.look().status["keypad"] is None
        with pytest.raises(InputError, match="only the demo"):
            client.press(f"{code}#")
        with pytest.raises(InputError, match="no card reader"):
            client.read_card("Ben", "test")
    with keypad.running(house) as door, services(door.daemon):
        assert client.look().status["keypad"] == "simulated"
        with pytest.raises(InputError, match="keys 0 to 9"):
            client.press("1a")
        client.press(f"{code}#")
        client.ring()
        assert [event.kind for event in door.of("granted", "bell")] == ["granted", "bell"]
        assert client.look().status["bell_seconds_ago"] == 0


def test_a_pause_inside_the_check_counts_against_the_grant(house, monkeypatch):
    stage, pauses, holds = Stage(lockstep=True, fps=10), [], StoredCredentials.holds
    stage.devices = replace(stage.devices, clock=lambda: stage.clock() + sum(pauses))
    monkeypatch.setattr(
        StoredCredentials, "holds", lambda *given: pauses.append(GRANT_SECONDS + 0.1) or holds(*given)
    )
    with keypad.running(house, stage) as door:
        assert door.enter(PIN, silent(ANNA)).details.why is Reason.LATE_DECISION
        assert door.moves() == []
