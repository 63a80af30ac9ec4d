"""`codes`, `unlock`, `people pin`, `people card` and `enroll --no-voice`."""

from dataclasses import replace

import cv2
import pytest

from doorward import Gallery, InputError
from doorward.access.credentials import Credential
from doorward.daemon.core import Daemon
from doorward.daemon.services import services
from doorward.devices.panel import SimulatedPanel
from doorward.identity.reasons import Reason
from doorward.store.home import Home
from doorward.tools import updates
from doorward.tools.staging.stage import Stage
from support import door as toy
from support import keypad
from support.command import doorward
from support.visitors import astronaut, hopper


def holds(name, credential):
    with Home().store() as store:
        return store.credentials.holds(store.people.get(name), credential)


def test_a_code_is_shown_once_listed_without_its_digits_and_revoked():
    house = keypad.household()
    first, second = (
        doorward("codes", "issue", guest, "--until", "3h", "--json") for guest in ("Zoë", "Post")
    )
    assert "revoked" in doorward("codes", "revoke", second["id"])
    with keypad.running(house) as door:
        assert [door.enter(code["code"]).kind for code in (second, first)] == ["denied", "granted"]
    listed = doorward("codes", "list", "--json")
    assert [(row["guest"], row["state"]) for row in listed] == [("Post", "revoked"), ("Zoë", "used")]
    assert first["code"] not in str(listed) + doorward("codes", "list") + doorward("log")
    assert "waiting" in doorward("codes", "issue", "Later", "--from", "2d")
    for options, message in (
        ("--until soon", "not a time"),
        ("--until 40d", "31 days"),
        ("--from 9999-12-31", ""),
    ):
        assert message in doorward("codes", "issue", "Post", *options.split(), status=2)


def test_no_code_is_issued_while_the_clock_is_unknown(monkeypatch):
    monkeypatch.setattr("doorward.store.clock.WallClock.source", lambda _: None)
    assert "doorward clock confirm" in doorward("codes", "issue", "Post", status=2)


def test_pins_and_cards_are_set_from_standard_input_and_removed():
    toy.household()
    assert "471902" not in doorward("people", "pin", "anna", input="\ufeff471902\r\n")
    assert "6 to 8 digits" in doorward("people", "pin", "Anna", input="", status=2)
    assert holds("Anna", Credential.pin("471902"))
    assert holds("Ben", Credential.pin(doorward("people", "pin", "Ben", "--random", "--json")["pin"]))
    doorward("people", "card", "Anna", "--number", input="123,45678\n")
    assert holds("Anna", Credential.card("123,45678"))
    doorward("people", "card", "Anna", "--remove")
    assert "has no card" in doorward("people", "card", "Anna", "--remove", status=2)
    assert "--number" in doorward("people", "card", "Anna", status=2)
    assert "nobody named" in doorward("people", "pin", "Cy", status=2)


def test_unlock_is_audited_and_says_why_it_fails(monkeypatch):
    house = toy.household()
    monkeypatch.setenv("SUDO_USER", "ada")
    assert "is not running" in doorward("unlock", status=2)
    with toy.running(house, observe=True) as door, services(door.daemon):
        assert "stayed locked" in doorward("unlock", status=1)
        assert door.moves() == []
    with toy.running(house) as door, services(door.daemon):
        assert doorward("unlock", "--json") == {"unlocked": True, "simulated": True}
        assert door.moves() == [True]
    with house.store() as store:
        assert [store.log.query(kind)[0].details["by"] for kind in ("denied", "unlocked")] == [
            "cli (ada)"
        ] * 2


def test_with_the_shipped_models_a_resident_without_a_voice_needs_the_pin_and_a_live_face(tmp_path):
    resident, home = hopper(), Home()
    cv2.imwrite(str(picture := tmp_path / "face.png"), resident.photos[0])
    assert "too little speech" in doorward("enroll", "Grace", "--face", picture, status=2)
    assert "a PIN or a card" in doorward("enroll", "Grace", "--face", picture, "--no-voice")
    doorward("people", "pin", "Grace", input=keypad.PIN)
    updates.mend(home)
    stage, events = Stage(lockstep=True, fps=10), []
    panel = SimulatedPanel(stage.clock)
    with Daemon(home, replace(stage.devices, panel=[panel])) as daemon:
        daemon.subscribe(lambda event: event.kind in ("granted", "denied") and events.append(event))
        for count, visitor in enumerate((replace(resident, poses=resident.poses[:1]), resident), 1):
            stage.enter(visitor)
            stage.wait(0.2)
            panel.press(f"{keypad.PIN}#")
            assert stage.wait(15, lambda count=count: daemon.flush() or len(events) == count)
    assert [event.details.why for event in events] == [Reason.NOT_LIVE, Reason.GRANTED_BY_CREDENTIAL]


def test_no_voice_matches_a_resident_without_one_until_theirs_is_added():
    resident, other = hopper(), astronaut()
    with Gallery() as gallery:
        with pytest.raises(InputError, match="takes no recordings"):
            gallery.enrol("Grace", resident.photos, resident.voice.enrolment(), no_voice=True)
        gallery.enrol("Grace", resident.photos, no_voice=True)
        assert gallery.check(resident.frame(), resident.reply("4719")).identity is None
        gallery.enrol("Eileen", other.photos, other.voice.enrolment())
        assert gallery.check(resident.frame(), other.reply("4719")).identity is None
        assert gallery.check(other.frame(), other.reply("4719")).identity == "Eileen"
        gallery.enrol("Grace", voices=resident.voice.enrolment(), add=True)
        assert gallery.check(resident.frame(), resident.reply("4719")).identity == "Grace"
