import shutil

import numpy as np
import pytest

from doorward.errors import InputError
from doorward.store.backup import back_up, restore
from doorward.store.home import Home
from support.stored import FIRST, contents, enrolment

PASSPHRASE = "caf\u00e9 on the corner"


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old pi")
    home = Home(folder / "home")
    (folder / "stick").mkdir()
    home.change_settings("store", key_file=str(folder / "stick" / "key"))
    home.change_settings("console", certificate="console.crt")
    home.write_private("console.crt", b"certificate")
    with home.store() as store:
        store.bundles.adopt(FIRST)
        store.people.add("Zoë", enrolment(1), schedule="sat")
        store.people.add("Bob", enrolment(2))
        store.people.remove("Bob")
        store.secrets.set("password", b"hash")
    with home.daemon_lock():
        assert back_up(home, folder / "door.backup", PASSPHRASE) == 1
    shutil.rmtree(folder / "stick")
    return folder / "door.backup"


def test_a_new_pi_gets_everything_back(backup, place):
    place.store().close()  # the installer has started the door once
    with pytest.raises(InputError, match="Mount it, or use --key-file"):
        restore(place, backup, PASSPHRASE)
    restore(place, backup, "cafe\u0301 on the corner", key_file=place.path / "store.key")
    with place.store() as store:
        assert store.people.get("Zoë").schedule == "sat 00:00-24:00"
        np.testing.assert_array_equal(store.people.templates(place.bundle().id)[0].faces, enrolment(1).faces)
        np.testing.assert_array_equal(store.people.samples("Zoë")[0], enrolment(1).portraits)
        assert store.secrets.get("password") == b"hash"
        assert store.log.verify().last == 4
        assert store.people.add("Cy", enrolment(3)).id == 3
    assert (place.path / place.settings().console.certificate).read_bytes() == b"certificate"


def test_a_backup_is_private_and_unreadable(backup):
    assert backup.stat().st_mode & 0o077 == 0
    assert b"key_file" not in backup.read_bytes() and b"certificate" not in backup.read_bytes()


@pytest.mark.parametrize(
    ("spoil", "passphrase", "message"),
    [
        (lambda content: content, "not the passphrase", "passphrase is wrong"),
        (lambda content: content[:-33], PASSPHRASE, "cut short"),
        (lambda content: content[:-200] + bytes(8) + content[-192:], PASSPHRASE, "damaged"),
        (lambda content: b"a photo", PASSPHRASE, "not a backup"),
    ],
)
def test_a_bad_backup_changes_nothing(backup, place, tmp_path, spoil, passphrase, message):
    with place.store() as store, place.daemon_lock():
        store.people.add("Ann", enrolment())
    before = contents(place.path)
    (tmp_path / "bad").write_bytes(spoil(backup.read_bytes()))
    with pytest.raises(InputError, match=message):
        restore(place, tmp_path / "bad", passphrase, set_aside=True, key_file=tmp_path / "key")
    assert contents(place.path) == before


def test_restoring_never_destroys_a_store(backup, place):
    with place.store() as store:
        store.people.add("Ann", enrolment())
    with pytest.raises(InputError, match="has residents"):
        restore(place, backup, PASSPHRASE)
    with place.daemon_lock(), pytest.raises(InputError, match="already running"):
        restore(place, backup, PASSPHRASE, set_aside=True)
    aside = restore(place, backup, PASSPHRASE, set_aside=True, key_file=place.path / "store.key")
    with Home(aside).store() as old, place.store() as new:
        assert [[person.name for person in s.people.all()] for s in (old, new)] == [["Ann"], ["Zoë"]]


def test_backing_up_refuses_what_would_mislead_or_overwrite(place, tmp_path):
    with pytest.raises(InputError, match="no store to back up"):
        back_up(place, tmp_path / "new", PASSPHRASE)
    place.store().close()
    with pytest.raises(InputError, match="at least 10"):
        back_up(place, tmp_path / "new", "short")
    with pytest.raises(InputError, match="exists already"):
        back_up(place, place.store_path, PASSPHRASE)
