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
# For these, that line stands for the bundle, which a release can move on or back.
in_release() {
  case "${*:2}" in
    "models test --or-shipped") [[ -e $1/ships ]] ;;
    "models follow") [[ ! -e $1/refuses ]] && cp "$1/ships" "$STATE/store.db" ;;
    "models rollback --with-release") echo 1 >"$STATE/store.db" ;;
  esac
}
"$3" "$PREFIX/$2"
"""


@pytest.fixture
def switch(tmp_path):
    for name, text in {"state/store.db": "1\n", "old/reads": "1\n", "new/reads": "1\n2\n"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    (tmp_path / "current").symlink_to(tmp_path / "old")

    def switch(release, function="switch_to"):
        script = COMMON[: COMMON.index("[[ $# == 0 ]]")] + STAND_INS
        done = subprocess.run(["bash", "-c", script, "-", tmp_path, release, function], capture_output=True)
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


@pytest.mark.parametrize(
    ("trouble", "result"),
    [("", (0, "new", "2\n")), ("refuses", (1, "old", "1\n")), ("crashes", (1, "old", "1\n"))],
)
def test_a_release_that_cant_run_the_old_models_moves_first_or_leaves(switch, tmp_path, trouble, result):
    for name in filter(None, ("reads", "ships", trouble)):
        (tmp_path / "new" / name).write_text("2\n")
    assert switch("new") == result


@pytest.mark.parametrize(("reads", "result"), [("1\n", (0, "old", "1\n")), ("0\n", (1, "new", "2\n"))])
def test_a_rollback_takes_the_updates_models_back_only_if_that_helps(switch, tmp_path, reads, result):
    for name in ("migrates", "ships"):
        (tmp_path / "new" / name).write_text("2\n")
    assert switch("new") == (0, "new", "2\n")
    (tmp_path / "old/reads").write_text(reads)
    assert switch("old", "return_to") == result
