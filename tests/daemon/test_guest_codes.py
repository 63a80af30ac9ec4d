"""One-time codes and the bell, at the real daemon."""

import pytest

from doorward.access.guess_budget import FREE_TRIES, GUESTS, REFILL_SECONDS
from doorward.errors import StoreError
from doorward.identity.reasons import Reason
from doorward.store.backup import back_up, restore
from support import keypad
from support.door import ANNA, STRANGER, actor
from support.keypad import PIN, issue, silent

WRONG = "0" * 10


@pytest.fixture
def house():
    return keypad.household()


@pytest.fixture
def door(house):
    with keypad.running(house) as door:
        yield door


def states(house):
    with house.store() as store:
        return [code.state(None) for code in store.codes.all()]


def test_a_code_opens_once_with_no_sensor_and_the_log_names_the_guest(door, house):
    code = issue(house)
    door.stage.unplugged = {"camera", "microphone"}
    assert door.enter(code).kind == "granted"
    assert door.enter(code).details.why is Reason.CODE_USED
    assert door.moves() == [True]
    with house.store() as store:
        assert store.log.query("granted")[0].details["guest"] == "Cleaner"
        assert store.log.query("unlocked")[0].details == {"cause": "code"}
        assert store.tries.all() == {GUESTS: 1}


def test_it_is_used_on_disk_before_the_pin_moves(door, house):
    code, seen, write = issue(house), [], door.pins.write

    def spy(released, buzzing):
        seen.extend(states(house) if released and not seen else [])
        write(released, buzzing)

    door.pins.write = spy
    door.enter(code)
    assert seen == ["used"]


def test_a_backup_from_before_its_use_does_not_bring_it_back(house, tmp_path):
    code = issue(house)
    back_up(house, tmp_path / "backup", "a long passphrase")
    with keypad.running(house) as door:
        assert door.enter(code).kind == "granted"
    restore(house, tmp_path / "backup", "a long passphrase", set_aside=True)
    with keypad.running(house) as door:
        assert door.enter(code).details.why is Reason.CODE_VOID
        assert door.moves() == []
        assert door.enter(PIN, silent(ANNA)).kind == "granted"


def test_it_opens_nothing_when_its_use_cannot_be_recorded(door, house, monkeypatch):
    def full(*_):
        raise StoreError("the disk is full")

    code = issue(house)
    with monkeypatch.context() as patch:
        patch.setattr("doorward.store.database.Database.writing", full)
        assert door.enter(code).details.why is Reason.CODE_UNRECORDED
        assert door.moves() == []
        assert door.enter(PIN, silent(ANNA)).kind == "granted"
    assert door.enter(code).kind == "granted"


def test_it_opens_nothing_while_the_clock_is_unknown(door, house, monkeypatch):
    code = issue(house)
    monkeypatch.setattr("doorward.store.clock.WallClock.source", lambda _: None)
    assert door.enter(code).details.why is Reason.CLOCK_UNSET
    assert door.moves() == []


def test_a_late_code_is_refused_and_kept(door, house):
    code, clock = issue(house), door.panel.clock
    door.panel.clock = lambda: clock() - 3.1
    assert door.enter(code).details.why is Reason.LATE_DECISION
    assert door.moves() == []
    door.panel.clock = clock
    assert door.enter(code).kind == "granted"


def test_observing_does_not_use_a_code_up(house):
    code = issue(house)
    with keypad.running(house, observe=True) as door:
        assert door.enter(code).details.observed
        assert door.moves() == []
    assert "used" not in states(house)


def test_guessing_blocks_codes_but_no_resident_and_cannot_flush_the_log(door, house):
    code = issue(house)
    for _ in range(5):
        door.panel.press(f"{WRONG}#1#")
        door.panel.press(f"{WRONG}#{WRONG}#")
        door.daemon.flush()
    door.panel.press(f"{code}#")
    whys = [event.details.why for event in door.of("denied")]
    assert whys.count(Reason.UNKNOWN_CODE) == FREE_TRIES and len(whys) == FREE_TRIES + 2
    assert door.moves() == []
    assert door.enter(PIN, silent(ANNA)).kind == "granted"
    door.stage.skip(REFILL_SECONDS)
    assert door.enter(code).kind == "granted"


def test_a_code_inside_a_longer_entry_opens_nothing(door, house):
    code = issue(house)
    door.panel.press(f"1{code}#{code}1#")
    door.daemon.flush()
    assert door.moves() == []


def test_a_waiting_stranger_rings_once_and_a_resident_never(door):
    door.stage.enter(silent(ANNA))
    door.stage.wait(13)
    assert not door.of("bell")
    door.stage.leave()
    door.stage.wait(4)
    door.stage.enter(actor(STRANGER))
    door.stage.wait(25)
    assert [event.details.plain() for event in door.of("bell")] == [{"source": "waiting"}]


def test_the_button_rings_with_a_picture_and_opens_nothing(door, house):
    door.panel.ring()
    assert door.of("bell")[0].sighting.picture is not None
    with house.store() as store:
        assert store.log.query("bell")[0].details == {"source": "button"}
    assert door.moves() == []
