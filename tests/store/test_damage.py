"""A store that can't be trusted is reported, and left exactly as it was."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from doorward.errors import InputError, StoreError
from doorward.store.home import Home
from support.stored import FIRST, contents, edit, enrolment


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def break_events_table(home):
    [(page,)] = edit(home, "SELECT rootpage FROM sqlite_schema WHERE name = 'events_by_kind'")
    overwrite(home.store_path, (page - 1) * 4096, b"\xff" * 64)


DAMAGE = {
    "emptied": (lambda home: home.store_path.write_bytes(b""), "damaged"),
    "deleted": (lambda home: home.store_path.unlink(), "is missing"),
    "cut short": (lambda home: os.truncate(home.store_path, 8192), "damaged"),
    "header overwritten": (lambda home: overwrite(home.store_path, 0, b"garbage" * 20), "damaged"),
    "a page overwritten": (break_events_table, "damaged"),
    "from a later release": (lambda home: edit(home, "PRAGMA user_version = 99"), "store format 99"),
    "key deleted": (lambda home: (home.path / "store.key").unlink(), "can't read the store's key"),
    "key garbled": (lambda home: (home.path / "store.key").write_bytes(b"\xff\x00"), "not a doorward key"),
    "another key": (lambda home: (home.path / "store.key").write_text("ab" * 32), "does not open"),
}


@pytest.fixture
def lived_in(place):
    with place.store() as store:
        store.people.add("Ann", enrolment())
    return place


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_reported_and_left_untouched(lived_in, name):
    damage, message = DAMAGE[name]
    damage(lived_in)
    before = contents(lived_in.path)
    with pytest.raises(StoreError, match=message), lived_in.store() as store:
        store.people.add("Bob", enrolment(1))
    assert contents(lived_in.path) == before


def test_a_flipped_byte_gives_the_right_template_or_a_fault(lived_in):
    intact = lived_in.store_path.read_bytes()
    refused = 0
    for offset in np.random.default_rng(0).choice(np.flatnonzero(np.frombuffer(intact, np.uint8)), 300):
        lived_in.store_path.write_bytes(intact)
        overwrite(lived_in.store_path, offset, bytes([intact[offset] ^ 0xA5]))
        try:
            with lived_in.store() as store:
                faults = store.verify_people()
                store.log.query()
                gallery = store.people.gallery(FIRST.id)
        except StoreError:
            refused += 1
        else:
            refused += bool(faults or gallery.fault)
            assert len(gallery.templates + gallery.damaged) == 1
            for template in gallery.templates:
                np.testing.assert_array_equal(template.faces, enrolment().faces)
    assert refused > 150


def test_the_key_can_live_off_the_card(lived_in, tmp_path):
    stick = tmp_path / "stick.key"
    shutil.move(lived_in.path / "store.key", stick)
    lived_in.change_settings("store", key_file=str(stick))
    with lived_in.store() as store:
        assert store.people.find("Ann")
    assert stick.read_bytes().strip() not in b"".join(contents(lived_in.path).values())


def test_a_second_daemon_is_refused_while_the_store_stays_usable(lived_in):
    assert not lived_in.daemon_running()
    with lived_in.daemon_lock():
        with pytest.raises(InputError, match="already running"), Home(lived_in.path).daemon_lock():
            pass
        assert Home(lived_in.path).daemon_running()
        with lived_in.store() as store:
            assert store.people.suspend("Ann").suspended
    assert not lived_in.daemon_running()


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises((InputError, StoreError), match="file"):
        Home(tmp_path / "file").store()


def test_a_store_of_format_1_still_opens(place):
    """The dump was written by the first release. Never write it again: migrate what it holds."""
    place.write_private("store.key", b"01" * 32)
    with closing(sqlite3.connect(place.store_path)) as connection:
        connection.executescript((Path(__file__).parent / "format_1.sql").read_text())
    with place.store() as store:
        assert store.verify_people() == []
        person = store.people.get("zoë o'brien")
        assert (person.schedule, person.suspended, person.prompts) == ("mon-fri 08:00-18:00", True, 6)
        assert store.people.templates(place.bundle().id)[0].faces.tolist() == [[1, 2, 3]]
        portraits, clips = store.people.samples(person.name)
        assert (portraits[0].tolist(), clips[0].tolist()) == ([[1, 2], [3, 4]], [0.5, -0.25])
        assert store.secrets.get("password") == b"hash"
        assert store.log.query(kind="denied")[0].details == {"face_score": 1.5}
        store.people.add("Bob", enrolment())
        assert store.log.verify().last == 4
