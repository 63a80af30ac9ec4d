"""Backups on a timer. The move to a release's models is in tests/tools/test_updates.py."""

import os
import time

import pytest

from doorward.daemon.upkeep import RETRY_SECONDS, Upkeep
from doorward.door.events import Part
from doorward.store import backup, backup_plan
from doorward.store.backup import as_bytes, restore
from doorward.store.home import Home
from support.command import doorward
from support.door import household
from support.stored import contents, edit

PASSPHRASE = "a long passphrase"
DAY = 86_400


@pytest.fixture
def door():
    return household()


@pytest.fixture
def stick(tmp_path):
    (tmp_path / "stick").mkdir()
    return tmp_path / "stick"


def serials(folder):
    return sorted(int(path.name.split("-")[2]) for path in folder.glob("doorward-*.backup"))


def test_the_timer_writes_when_due_and_keeps_the_last_few(door, stick, tmp_path):
    (stick / "mine.backup").write_text("the owner's own")
    result = doorward("backup", "--into", stick, "--keep", 2, "--json", input=f"{PASSPHRASE}\n" * 2)
    assert result["timer"] == {"folder": str(stick), "keep": 2, "hours": 24}
    assert PASSPHRASE.encode() not in b"".join(contents(door.path).values())
    before = contents(door.path)
    Upkeep(door).step()
    assert serials(stick) == [1] and contents(door.path) == before

    doorward("backup", "--now")
    (upkeep := Upkeep(door, lambda: time.time() + DAY)).step()
    assert upkeep.problem(Part.BACKUP) is None
    assert serials(stick) == [2, 3] and (stick / "mine.backup").exists()
    restore(other := Home(tmp_path / "other"), max(stick.glob("doorward-*")), PASSPHRASE)
    with other.store() as store:
        assert len(store.people.all()) == 2 and backup_plan.read(store).keep == 2

    doorward("backup", "--stop")
    upkeep.step()
    status = doorward("backup", "--status", "--json")
    assert serials(stick) == [2, 3] and status["timer"] is None and status["last"]


def test_a_file_server_with_another_clock_does_not_keep_a_backup_due(door, stick, monkeypatch):
    def on_the_server(_home, path, *_):
        path.touch()
        os.utime(path, (time.time() + 30 * DAY,) * 2)

    monkeypatch.setattr(backup, "back_up", on_the_server)
    backup_plan.start(door, stick, PASSPHRASE)
    with door.store() as store:
        due = [backup_plan.due(store, backup_plan.read(store), time.time() + later) for later in (60, DAY)]
    assert due == [False, True]


def test_an_unplugged_disk_is_a_fault_until_it_is_back(door, stick):
    backup_plan.start(door, stick, PASSPHRASE)
    away = stick.rename(stick.with_name("away"))
    (upkeep := Upkeep(door)).step()
    assert "plug its disk in" in upkeep.problem(Part.BACKUP) and not stick.exists()
    away.rename(stick)
    upkeep.step()
    assert upkeep.problem(Part.BACKUP) is None


def test_a_failed_backup_deletes_no_earlier_one_and_is_tried_again(door, stick):
    backup_plan.start(door, stick, PASSPHRASE, keep=1)
    [(whole,)] = edit(door, "SELECT record FROM bundles")
    edit(door, "UPDATE bundles SET record = x'00'")
    now = time.time() + 2 * DAY
    (upkeep := Upkeep(door, lambda: now)).step()
    assert upkeep.problem(Part.BACKUP).startswith("no backup was written: the store is damaged")
    edit(door, "UPDATE bundles SET record = ?", whole)
    upkeep.step()
    assert upkeep.problem(Part.BACKUP) and serials(stick) == [1]
    now += RETRY_SECONDS[Part.BACKUP]
    upkeep.step()
    assert upkeep.problem(Part.BACKUP) is None and serials(stick) == [2]


def test_two_doors_share_a_folder(door, stick, tmp_path):
    for home in (door, household(tmp_path / "back door")):
        backup_plan.start(home, stick, PASSPHRASE, keep=1)
    assert serials(stick) == [1, 1]


def test_a_plan_that_cant_work_is_refused(door, stick):
    for options, passphrase, cause in [
        ([stick / "missing"], PASSPHRASE, "Make it"),
        ([door.path], PASSPHRASE, "would be lost with it"),
        ([stick, "--keep", 0], PASSPHRASE, "from 1 to"),
        ([stick, "--hours", "nan"], PASSPHRASE, "from 1 to"),
        ([stick], "short", "at least 10"),
    ]:
        assert cause in doorward("backup", "--into", *options, input=f"{passphrase}\n" * 2, status=2)
    assert "no timer is set" in doorward("backup", "--now", status=2)
    assert "give a FILE" in doorward("backup", status=2)


def test_a_download_restores_and_counts_as_the_last_backup(door, tmp_path):
    with door.store() as store:
        assert backup_plan.last_backup(store) is None
        (tmp_path / "download").write_bytes(as_bytes(door, PASSPHRASE, "console"))
        assert backup_plan.last_backup(store) == store.log.query()[0].time
    restore(Home(tmp_path / "other"), tmp_path / "download", PASSPHRASE)
