"""What the first release wrote opens whole, through every migration that there is."""

import gzip
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from doorward.access.schedule import refusal
from doorward.errors import InputError, StoreError
from doorward.identity.reasons import Reason
from doorward.store import migrations
from doorward.store.backup import back_up, restore
from doorward.store.home import Home
from support.command import doorward
from support.stored import FIRST, contents, edit, enrolment

RELEASED = Path(__file__).parent / "released"
PASSPHRASE = "a made-up passphrase"
TABLE = "CREATE TABLE trial (id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER, record BLOB)"
FILL = "INSERT INTO trial (person, record) SELECT id, x'01' FROM people"
COLUMN = "ALTER TABLE trial ADD COLUMN uses INTEGER DEFAULT 7"


@pytest.fixture
def released(place):
    place.write_private("store.db", gzip.decompress((RELEASED / "store.db.gz").read_bytes()))
    place.write_private("store.key", (RELEASED / "store.key").read_bytes())
    place.write_private("store.created", b"")
    return place


@pytest.fixture
def migration(tmp_path, monkeypatch):
    """Adds a migration as a later release would, as a module of the package. Gives its file."""
    folder = tmp_path / "later release"
    monkeypatch.setattr(migrations, "__path__", [*migrations.__path__])

    def add(name, *statements, format=1):
        file = folder / name / f"{name}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        body = "".join(f"    database.run({sql!r})\n" for sql in statements)
        file.write_text(f"FORMAT = {format}\ndef apply(database):\n{body}")
        migrations.__path__.append(str(file.parent))
        monkeypatch.delitem(sys.modules, f"{migrations.__name__}.{name}", raising=False)
        return file

    yield add
    for name in [name for name in sys.modules if name.startswith(f"{migrations.__name__}.z")]:
        del sys.modules[name]


def assert_whole(home, events):
    with home.store() as store:
        assert migrations.pending(store.database) == []
        assert store.verify_people() == []
        ann, zoe = store.people.all()
        assert (zoe.name, zoe.consent, zoe.suspended, zoe.prompts) == ("Zoë", "signed", True, 6)
        assert (zoe.schedule, zoe.expires) == ("mon-fri 08:00-18:00", 1893456000)
        assert len(ann.schedule) == 1498  # longer than that release could read back
        assert refusal(ann, datetime(2027, 1, 4, 9, 52, tzinfo=UTC)) is None
        assert refusal(ann, datetime(2027, 1, 4, 9, 57, tzinfo=UTC)) is Reason.OUTSIDE_HOURS
        for seed, template in enumerate(store.people.templates(home.bundle().id), 1):
            np.testing.assert_array_equal(template.voices, enrolment(seed, side=4).voices)
        np.testing.assert_array_equal(store.people.samples("Ann")[0], enrolment(2, side=4).portraits)
        assert store.bundles.active_id() == FIRST.id
        assert store.secrets.get("password") == b"hash"
        assert store.log.query(kind="denied")[0].details == {"face_score": 1.5}
        assert store.log.verify().last == events
        assert store.people.add("Cy", enrolment(4)).id == 4
    assert [row["name"] for row in doorward("people", "list", "--json")] == ["Ann", "Cy", "Zoë"]


def test_the_first_releases_store_opens_whole(released):
    assert_whole(released, events=7)


def test_the_first_releases_backup_restores_whole_and_is_migrated(place, migration):
    migration("z1", TABLE, FILL)
    restore(place, RELEASED / "door.backup", PASSPHRASE)
    assert edit(place, "SELECT person FROM trial ORDER BY person") == [(1,), (2,)]
    assert (place.path / "tls" / "console.crt").read_text() == "certificate"
    assert_whole(place, events=8)


def test_migrations_run_once_and_in_order(released, migration):
    migration("z2", COLUMN)
    migration("z1", TABLE, FILL)
    assert_whole(released, events=7)
    assert edit(released, "SELECT person, uses FROM trial ORDER BY person") == [(1, 7), (2, 7)]


def test_a_migration_that_fails_midway_changes_nothing(released, migration):
    released.store().close()
    before = contents(released.path)
    migration("z1", TABLE, "DELETE FROM people", "INSERT INTO nowhere VALUES (1)", format=99)
    with pytest.raises(StoreError, match="nowhere"):
        released.store()
    assert contents(released.path) == before


def test_a_new_table_is_backed_up_and_erased_with_its_resident(released, migration, tmp_path):
    migration("z1", TABLE, FILL)
    with released.store() as store:
        store.people.remove("Ann")
    back_up(released, tmp_path / "backup", PASSPHRASE)
    later = migration("z2", COLUMN)
    new = Home(tmp_path / "new")
    restore(new, tmp_path / "backup", PASSPHRASE)
    assert edit(new, "SELECT person, record, uses FROM trial") == [(1, b"\1", 7)]
    assert edit(new, "SELECT seq FROM sqlite_sequence WHERE name = 'trial'") == [(2,)]

    back_up(new, tmp_path / "newer", PASSPHRASE)
    migrations.__path__.remove(str(later.parent))
    with pytest.raises(InputError, match="later release"):
        restore(Home(tmp_path / "older"), tmp_path / "newer", PASSPHRASE)


def test_an_earlier_release_opens_the_store_unless_a_migration_raised_its_format(released, migration):
    def roll_back_from(file):
        released.store().close()
        migrations.__path__.remove(str(file.parent))
        released.store().close()

    roll_back_from(migration("z1", TABLE))
    with pytest.raises(StoreError, match="store format 99"):
        roll_back_from(migration("z2", COLUMN, format=99))


def test_trying_a_release_does_not_migrate(place, migration):
    place.bundle()
    before = contents(place.path)
    migration("z1", TABLE, format=99)
    assert "passed its self-test" in doorward("models", "test")
    assert contents(place.path) == before


def test_a_copy_in_memory_takes_no_writes_and_follows_the_file(released, migration):
    migration("z1", TABLE, FILL)
    with released.store(trial=True) as copy:
        assert copy.database.value("SELECT count(*) FROM trial") == 2
        with pytest.raises(StoreError, match="readonly"):
            copy.people.suspend("Ann")
        with released.store() as store:
            store.people.suspend("Ann")
        assert copy.people.get("Ann").suspended
