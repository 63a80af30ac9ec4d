"""On a real file system that is really full: a small tmpfs, in a mount namespace of the test's own."""

import sys
from pathlib import Path

import pytest

from doorward.errors import StoreError
from doorward.store.backup import back_up
from support import door as toy
from support.card import survives_on_card
from support.stored import enrolment


def test_a_full_disk_loses_nothing_and_still_lets_people_out(tmp_path):
    survives_on_card(__file__, tmp_path / "card", "size=2m")


def test_a_write_that_runs_out_of_room_midway_stores_nothing(store):
    store.people.add("Ann", enrolment(1))
    store.database.run(f"PRAGMA max_page_count = {store.database.value('PRAGMA page_count') + 2}")
    with pytest.raises(StoreError, match="Nothing stored was lost"):
        store.people.add("Ann", enrolment(2, side=160), mode="replace")
    assert (store.people.samples("Ann")[0][0] == enrolment(1).portraits[0]).all()
    assert store.log.verify().last == 1


def live_through_a_full_disk(card):
    home = toy.household(card / "home")
    with pytest.raises(OSError, match="No space"):
        (card / "filler").write_bytes(bytes(4 * 2**20))
    stored = home.store_path.read_bytes()
    with pytest.raises(StoreError, match="Free some space"):
        toy.enrol(home, "Cy", toy.STRANGER)
    with toy.running(home) as door:
        door.pins.pressed = True
        toy.eventually(door.moves)
        door.pins.pressed = False
        door.stage.wait(6)
        toy.eventually(lambda: door.moves() == [True, False])
        assert door.visit(toy.actor(toy.ANNA)).granted
        assert "not being logged" in door.daemon.health()["store"]
        assert back_up(home, card.parent / "rescue.backup", "a long passphrase") == 2
        assert home.store_path.read_bytes() == stored
        (card / "filler").unlink()
        assert door.visit(toy.actor(toy.BEN)).granted
    with home.store() as store:
        assert store.verify_people() == []
        store.log.verify()
        assert [event.person for event in store.log.query(kind="granted")] == ["Ben"]
    print("survived")


if __name__ == "__main__":
    live_through_a_full_disk(Path(sys.argv[1]))
