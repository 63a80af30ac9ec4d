"""`switch_to` in common.sh, which install.sh and rollback.sh share. Systemd and releases are stand-ins."""

import subprocess
from pathlib import Path

import pytest

COMMON = (Path(__file__).parents[2] / "firmware_scripts" / "common.sh").read_text()
# A release is a folder that lists the formats it reads, and a store is a file with its format on line one.
STAND_INS = """
PREFIX=$1 STATE=$1/state
booted() { true; }
systemctl() { :; }
fits() { grep -qx "$(head -n 1 "$STATE/store.db")" "$1/reads"; }
activate() {
  point current "$1" && fits "$1" || return 1
  [[ ! -e $1/migrates ]] || cp "$1/migrates" "$STATE/store.db"
  [[ ! -e $1/crashes ]]
}
switch_to "$PREFIX/$2"
"""


@pytest.fixture
def switch(tmp_path):
    for name, text in {"state/store.db": "1\n", "old/reads": "1\n", "new/reads": "1\n2\n"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    (tmp_path / "current").symlink_to(tmp_path / "old")

    def switch(release):
        script = COMMON[: COMMON.index("[[ $# == 0 ]]")] + STAND_INS
        done = subprocess.run(["bash", "-c", script, "-", tmp_path, release], capture_output=True)
        assert sorted(path.name for path in tmp_path.rglob("*store*")) == ["store.db"]
        return (
            done.returncode,
            (tmp_path / "current").resolve().name,
            (tmp_path / "state/store.db").read_text(),
        )

    return switch


def test_a_rollback_to_a_release_that_cant_read_the_store_is_refused(switch, tmp_path):
    (tmp_path / "new/migrates").write_text("2\n")
    assert switch("new") == (0, "new", "2\n")
    assert switch("old") == (1, "new", "2\n")


@pytest.mark.parametrize(("migrated", "left"), [("2\n", "1\n"), ("1\na new table\n", "1\na new table\n")])
def test_a_release_that_migrates_and_then_fails_leaves_a_door_that_starts(switch, tmp_path, migrated, left):
    (tmp_path / "new/migrates").write_text(migrated)
    (tmp_path / "new/crashes").touch()
    assert switch("new") == (1, "old", left)
