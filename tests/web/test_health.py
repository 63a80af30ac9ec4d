"""The Health page: mends, tests of the sound, and backups."""

import html
import subprocess
import sys

import pytest

from doorward.store import backup
from doorward.store.home import Home
from doorward.tools.doctor import parts
from doorward.web import throttle
from doorward.web.pages import health
from support.console import PASSWORD
from support.stored import enrolment

PASSPHRASE = "seven herons in the reeds"


def download(owner, **typed):
    fields = {"passphrase": PASSPHRASE, "again": PASSPHRASE, "password": PASSWORD}
    return owner.post("/health/backup", **fields | typed)


def test_each_problem_comes_with_the_doctors_mend(owner, door):
    door.become(health=dict.fromkeys(parts.MENDS, "it is broken"))
    (door.home.path / "store.key").chmod(0o644)
    page = html.unescape(owner.get("/health").text)
    assert [mend for mend in (*parts.MENDS.values(), "sudo chmod go=") if mend not in page] == []


def test_the_test_sound_and_the_microphone_check(owner, door, monkeypatch):
    monkeypatch.setattr(health, "SPEAK_SECONDS", 0.1)
    assert "1 2 3" in owner.post("/api/test/speaker").text and door.sounds == 1
    assert "No voice stood out" in owner.post("/api/test/microphone").text
    door.become(level=-100.0)
    assert "Unmute it" in owner.post("/api/test/microphone").text


def test_a_downloaded_backup_restores_and_counts_as_the_last_one(owner, store, tmp_path):
    store.people.add("Ada", enrolment())
    assert "The log shows no backup" in owner.get("/health").text
    (tmp_path / "door.backup").write_bytes(download(owner).data)
    assert "written under an hour ago" in owner.get("/health").text
    backup.restore(Home(tmp_path / "new"), tmp_path / "door.backup", PASSPHRASE)
    with Home(tmp_path / "new").store() as restored:
        assert [person.name for person in restored.people.all()] == ["Ada"]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"again": "seven herons"}, "differ"),
        ({"passphrase": "heron", "again": "heron"}, "at least 10"),
        ({"password": "heron, perhaps"}, "not the password"),
    ],
)
def test_a_refused_download_shows_no_secret(owner, typed, complaint):
    answer = download(owner, **typed)
    assert answer.status_code == 400 and complaint in answer.text
    assert "heron" not in answer.text and PASSWORD not in answer.text


def test_a_session_gives_no_extra_guesses_at_the_password(owner):
    for _ in range(throttle.PER_ADDRESS):
        download(owner, password="a guess")
    assert "Too many tries" in download(owner).text


def test_heavy_jobs_take_turns(owner, app):
    with app.extensions["doorward"].heavy_work():
        answers = [download(owner), owner.post("/api/test/everything"), owner.post("/api/enrol/upload")]
    assert [answer.status_code for answer in answers] == [409] * 3


def test_the_console_starts_without_the_models_libraries():
    script = "import sys, doorward.web.server; print({'cv2', 'ai_edge_litert', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
