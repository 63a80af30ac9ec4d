"""What a killed backup or restore leaves, and where a backup may put its files."""

import os
import signal
import subprocess
import sys

import msgspec
import pytest
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from doorward.errors import InputError
from doorward.store import durable
from doorward.store.backup import MAGIC, back_up, restore
from doorward.store.cipher import Cipher
from doorward.store.home import Home
from support.command import doorward
from support.stored import enrolment

PASSPHRASE = "a long passphrase"
KILLED_AT_THE_FIRST_SYNC = """
import os, signal, sys
from doorward.cli import main
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""


def killed(home, *arguments):
    (secret := home.path.with_name("passphrase")).write_text(PASSPHRASE)
    command = [sys.executable, "-c", KILLED_AT_THE_FIRST_SYNC, *arguments, "--passphrase-file", secret]
    done = subprocess.run(command, env=os.environ | {"DOORWARD_HOME": str(home.path)})
    assert done.returncode == -signal.SIGKILL


def drafts(folder):
    return sorted(folder.rglob("*.draft*"))


def test_a_killed_backup_is_unreadable_and_goes_at_the_next_command(place, store, tmp_path):
    store.people.add("Ann", enrolment())
    (stick := tmp_path / "stick").mkdir()
    killed(place, "backup", stick / "door.backup")
    [draft] = drafts(stick)
    assert draft.stat().st_size > 4000
    with pytest.raises(InputError, match="passphrase is wrong"):
        restore(Home(tmp_path / "new"), draft, PASSPHRASE)
    stick.rename(tmp_path / "unplugged")
    doorward("people", "list")
    (tmp_path / "unplugged").rename(stick)
    doorward("people", "remove", "Ann")
    assert drafts(tmp_path) == []


def test_a_killed_restore_goes_at_the_next_command_and_other_files_stay(place, store, tmp_path):
    store.people.add("Ann", enrolment())
    (tmp_path / ".old.backup.abcd1234.draft").write_bytes(MAGIC + b"left by the first release")
    (letter := tmp_path / ".letter.abcd1234.draft").write_text("Dear Ann")
    back_up(place, tmp_path / "door.backup", PASSPHRASE)
    killed(place, "restore", tmp_path / "door.backup", "--set-aside")
    assert any(path.name.startswith(".store.db") for path in drafts(place.path))
    doorward("people", "remove", "Ann")
    assert drafts(tmp_path) == [letter]


def test_a_draft_that_is_being_written_is_left_alone(place, store):
    with durable.replacing(place.path / "file") as draft:
        draft.write_text("new")
        place.store().close()
    assert (place.path / "file").read_text() == "new"


def test_a_backups_files_stay_in_the_home(place, store, tmp_path, monkeypatch):
    key = bytes(32)
    monkeypatch.setattr("doorward.store.backup.Scrypt", lambda *_, **__: Scrypt(key, 32, n=2, r=1, p=1))
    cipher = Cipher(Scrypt(key, 32, n=2, r=1, p=1).derive(PASSPHRASE.encode()))
    (place.path / "link").symlink_to(tmp_path)
    outside = tmp_path / "outside"
    for name in ("../outside", str(outside), "a/../../outside", "link/outside", "store.key", "", "a\0b"):
        header = {"store_format": 1, "key": key, "settings": "", "files": {name: b"content"}}
        sealed = cipher.seal(msgspec.msgpack.encode(header), "frame 0")
        (tmp_path / "backup").write_bytes(MAGIC + bytes(16) + len(sealed).to_bytes(4) + sealed)
        with pytest.raises(InputError, match="no place in the home"):
            restore(place, tmp_path / "backup", PASSPHRASE)
    assert not outside.exists()
