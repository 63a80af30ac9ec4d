"""On a file system that is really read-only: a tmpfs, in a mount namespace of the test's own."""

import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from doorward.errors import InputError, StoreError
from doorward.store import migrations
from doorward.store.backup import back_up
from doorward.store.home import Home
from support.card import survives_on_card
from support.stored import FIRST, enrolment


def test_a_read_only_home_can_be_locked_read_and_backed_up(tmp_path):
    survives_on_card(__file__, tmp_path / "card")


def cut_short(home, copy):
    """A copy of the home as it is in the middle of a write that has reached the file."""
    connection = sqlite3.connect(home.store_path, isolation_level=None)
    connection.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM people; DELETE FROM templates;")
    connection.execute("INSERT INTO bundles VALUES ('large', zeroblob(1000000))")
    shutil.copytree(home.path, copy)
    connection.close()
    assert (copy / "store.db-journal").exists()
    return Home(copy)


def still_serves(home):
    with home.daemon_lock(), home.store() as store:
        assert home.daemon_running()
        with pytest.raises(InputError, match="already running"), home.daemon_lock():
            pass
        assert home.settings().lock.pin == 17
        assert [template.name for template in store.people.templates(home.bundle().id)] == ["Ann"]
        with pytest.raises(StoreError, match="read-only"):
            store.log.append("started")
        assert not store.people.get("Ann").damaged


def main(card):
    home = Home(card / "home")
    with home.store() as store:
        store.bundles.adopt(FIRST)
        store.people.add("Ann", enrolment())
    home.settings_path.write_text('[lock]\npin = 17\nunlock_level = "high"\n')
    crashed = cut_short(home, card / "crashed")
    subprocess.run(["mount", "-o", "remount,bind,ro", card], check=True)
    still_serves(home)
    still_serves(crashed)
    assert back_up(crashed, card.parent / "backup", "a long passphrase") == 1

    (card.parent / "z1.py").write_text("def apply(database):\n    database.run('CREATE TABLE trial (a)')\n")
    migrations.__path__.append(str(card.parent))
    still_serves(home)
    with home.store() as store:
        assert "trial" in store.database.tables()
        subprocess.run(["mount", "-o", "remount,bind,rw", card], check=True)
        assert store.people.suspend("Ann").suspended
    with home.store() as store:
        assert store.people.get("Ann").suspended
    print("survived")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
