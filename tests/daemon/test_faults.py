"""Damage in the home is reported, and takes no more than it must."""

import time

from doorward.tools.doctor import system
from support import door as toy
from support.door import ANNA, BEN, actor, eventually


def flip_a_bit(home, name):
    with home.store() as store:
        number = store.people.get(name).id
        record = bytearray(store.database.value("SELECT record FROM templates WHERE person = ?", number))
        record[-1] ^= 1
        store.database.run("UPDATE templates SET record = ? WHERE person = ?", bytes(record), number)
        store.database.run("DELETE FROM samples WHERE person = ?", number)  # the toy bundle can't embed


def test_a_damaged_template_keeps_out_its_owner_alone_and_names_them_until_they_are_removed():
    home = toy.household()
    flip_a_bit(home, "Anna")
    [finding] = [found for found in system.store(home, home.settings()) if found.state == "failed"]
    assert "Anna" in finding.found
    with toy.running(home) as door:
        assert not door.visit(actor(ANNA)).opened
        assert door.visit(actor(BEN)).opened
        assert "Anna" in door.daemon.health()["residents"]
        assert [(fault.person, fault.details.part) for fault in door.of("fault")] == [("Anna", "residents")]
        with home.store() as store:
            store.people.remove("Anna")
            assert door.until("recovered")
            assert "Anna" not in str(store.log.query())


def test_lost_settings_are_a_fault_and_only_the_exit_button_opens():
    home = toy.household()
    home.change_settings("lock", pin=17, unlock_level="low")
    home.settings()
    home.settings_path.write_bytes(b"")
    [finding] = [found for found in system.wiring(home, home.settings()) if found.state == "failed"]
    with toy.running(home) as door:
        assert not door.visit(actor(ANNA)).opened
        assert not door.daemon.unlock("console", time.monotonic())
        assert [fault.reason for fault in door.of("fault")] == [finding.found]
        assert "pin = 17" in door.daemon.health()["settings"]
        door.pins.pressed = True
        eventually(door.moves)
