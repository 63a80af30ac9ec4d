"""people, log, clock, backup and restore."""

import csv

import pytest

from doorward.access.prompt_budget import Tally
from doorward.store.home import Home
from support.command import doorward
from support.stored import enrolment

NAME = "Zoë O'Brien"


@pytest.fixture(autouse=True)
def residents(home):
    with Home().store() as store:
        store.people.add(NAME, enrolment(1))
        store.people.add("=1+1", enrolment(2))


def test_managing_a_resident():
    assert "access is suspended" in doorward("people", "suspend", NAME.lower())
    assert doorward("people", "resume", NAME, "--json")["refusal"] is None
    doorward("clock", "confirm")
    assert doorward("clock", "--json")["source"]
    assert doorward("people", "schedule", NAME, "daily", "--json")["refusal"] is None
    assert "expired" in doorward("people", "expire", NAME, "2025-01-01")
    doorward("people", "expire", NAME, "never")
    doorward("people", "schedule", NAME, "always")
    person = doorward("people", "show", NAME, "--json")
    assert (person["expires"], person["schedule"]) == (None, None)
    doorward("people", "remove", NAME)
    assert [person["name"] for person in doorward("people", "list", "--json")] == ["=1+1"]
    assert "Zoë" not in doorward("log")


def test_unblocking():
    with Home().store() as store:
        store.people.recount_prompts(NAME, Tally(6, 6).onto)
    assert "waits 60 s" in doorward("people", "list")
    assert doorward("people", "unblock", NAME, "--json")["prompts"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["people", "remove", "Nobody"], "nobody named 'Nobody'"),
        (["people", "schedule", NAME, "mon 9-5"], "Write it like"),
        (["people", "expire", NAME, "soon"], "not a time"),
        (["log", "--output", "log.txt"], "CSV or JSON"),
        (["log", "--output", "no/such/folder.csv"], "can't write"),
    ],
)
def test_bad_input_exits_with_2(arguments, message):
    assert message in doorward(*arguments, status=2)


def test_the_log_filters_and_exports(tmp_path):
    assert [e["person"] for e in doorward("log", "--json", "--person", NAME, "--since", "1h")] == [NAME]
    assert doorward("log", "--json", "--until", "2025-01-01") == []
    assert "The kinds in the log are: enrolled" in doorward("log", "--kind", "enroled")
    doorward("log", "--output", tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["person"] for row in csv.DictReader(file)] == [NAME, "'=1+1"]
    assert "exists already" in doorward("log", "--output", tmp_path / "log.csv", status=2)


def test_the_log_cannot_steer_a_terminal():
    with Home().store() as store:
        store.log.append("fault", None, "camera \x1b[2J\nforged line")
    assert r"camera \x1b[2J\nforged line" in doorward("log")


def test_a_tampered_log_exits_with_1():
    assert doorward("log", "verify", "--json")["events"] == 2
    with Home().store() as store:
        store.database.run("DELETE FROM events WHERE id = 2")
    assert "event 2 is missing" in doorward("log", "verify", status=1)


def test_a_typed_passphrase_restores_from_a_file_that_notepad_saved(tmp_path):
    doorward("backup", tmp_path / "b", input="pass phrase é\n" * 2)
    (tmp_path / "phrase").write_bytes("pass phrase é\r\n".encode("utf-8-sig"))
    elsewhere = {"DOORWARD_HOME": str(tmp_path / "new")}
    result = doorward(
        "restore", tmp_path / "b", "--passphrase-file", tmp_path / "phrase", "--json", env=elsewhere
    )
    assert result == {"residents": 2, "set_aside": None, "wiring": {}, "unconfirmed_wiring": None}
