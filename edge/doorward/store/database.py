"""The SQLite file: its format, its transactions, and its errors in plain words."""

import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from doorward.errors import StoreError
from doorward.store import migrations
from doorward.store.cipher import Cipher, Unreadable

APPLICATION_ID = int.from_bytes(b"DOOR")
BUSY_SECONDS = 30
KEY_CHECK = "key check"

# Format 1, which never changes: every store starts from it, and `migrations` adds the rest.
# Every `record` is sealed. AUTOINCREMENT, so that the log never ascribes old events to a new resident.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE revision (number INTEGER NOT NULL);
CREATE TABLE vault (name TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name BLOB NOT NULL UNIQUE, record BLOB NOT NULL);
CREATE TABLE samples (person INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE templates (person INTEGER, bundle TEXT, record BLOB NOT NULL, PRIMARY KEY (person, bundle));
CREATE TABLE bundles (key TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE events (id INTEGER PRIMARY KEY, time REAL, kind TEXT, person INTEGER, record BLOB NOT NULL);
CREATE INDEX events_by_kind ON events (kind);
CREATE INDEX events_by_person ON events (person);
INSERT INTO revision VALUES (0);
"""
CHECKED_BEFORE_WRITING = ("revision", "vault", "people", "templates", "bundles", "events")


class Unwritable(StoreError):
    """The disk is full, read-only or failing."""


class Database:
    """One connection, which threads take turns on.

    It uses a rollback journal: unlike a write-ahead log, that can be read on a full disk, and it leaves no
    copy of erased pages beside the file.

    A file that needs a migration or a journal played back, and can't be written, is read through a copy in
    memory. So is one that is opened as a `trial`. The copy follows the file, and takes no writes.
    """

    def __init__(self, path: Path, cipher: Cipher, *, migrate: bool = True, trial: bool = False) -> None:
        self.path, self.cipher = path, cipher
        self._migrate, self._trial = migrate, trial
        self._turn = threading.RLock()
        self._checked = False
        self._copied: tuple[int, ...] | None = None
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path, cipher: Cipher) -> "Database":
        """Lay out an empty file in format 1."""
        with _explained(path), closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"BEGIN; {SCHEMA}")
            connection.execute("INSERT INTO vault VALUES (?, ?)", (KEY_CHECK, cipher.seal(b"", KEY_CHECK)))
            connection.commit()
        return cls(path, cipher, migrate=False)

    def _open(self) -> None:
        self._copied = None
        try:
            self._connect(f"{self.path.absolute().as_uri()}?mode=rw")
            self._recognise()
            pending = migrations.pending(self) if self._migrate else []
            if not (pending and self._trial):
                migrations.run(self, pending)
                return
        except Unwritable:
            if not self._migrate:
                raise
        self._open_copy()

    def _open_copy(self) -> None:
        stamp = self._stamp()
        try:
            self._connect(":memory:")
            with _explained(self.path), _recovered(self.path) as source:
                source.backup(self._connection)
            self._recognise()
            migrations.run(self, migrations.pending(self))
            self.run("PRAGMA query_only = ON")
        except BaseException:
            self._connect(":memory:")  # empty, so that every use fails until the next try succeeds
            self._copied = ()
            raise
        self._copied = stamp

    def _follow(self, writing: bool = False) -> None:
        """Leave a copy when the file has changed, or to see whether it takes writes again."""
        if self._copied is None or self._connection.in_transaction:
            return
        if writing or self._copied != self._stamp():
            try:
                self._open()
            except BaseException:
                self._copied = ()
                raise

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError as error:
            raise StoreError(f"can't use {self.path}: {error.strerror}") from error
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _connect(self, uri: str) -> None:
        with _explained(self.path):
            connection = sqlite3.connect(
                uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        self._connection.close()
        self._connection = connection

    def _recognise(self) -> None:
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise _damaged(self.path, "it is empty, or not a doorward store")
        if not 1 <= (found := self.format()) <= (newest := migrations.newest_format()):
            raise StoreError(
                f"{self.path} has store format {found}; this doorward reads up to {newest}. Upgrade doorward"
            )
        try:
            if self.get(KEY_CHECK) is None:
                raise _damaged(self.path, "its key check is gone")
        except Unreadable:
            raise StoreError(
                f"the key does not open {self.path}: it is another store's key, or one of the two is "
                "damaged. Check store.key_file in doorward.toml, or restore a backup (doorward restore)"
            ) from None
        self.run("PRAGMA synchronous = EXTRA")  # a commit survives a power cut
        self.run("PRAGMA secure_delete = ON")
        self.run("PRAGMA cell_size_check = ON")

    def format(self) -> int:
        return self.value("PRAGMA user_version")

    def tables(self) -> list[str]:
        return [name for (name,) in self.run("SELECT name FROM sqlite_schema WHERE type = 'table'")]

    def columns(self, table: str) -> list[str]:
        return [name for (name,) in self.run("SELECT name FROM pragma_table_info(?)", table)]

    def close(self) -> None:
        with self._turn:
            self._copied = None
            self._connection.close()

    def run(self, sql: str, *parameters: Any) -> list[Any]:
        with self._turn, _explained(self.path):
            self._follow()
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: Any) -> Any:
        rows = self.run(sql, *parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One consistent view. Writers wait for it, so fetch inside and decrypt outside."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing. Nested blocks join the outer one."""
        if not self._checked:
            self.check(CHECKED_BEFORE_WRITING)
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._turn, _explained(self.path):
            if self._connection.in_transaction:
                yield
                return
            self._follow(writing=begin != "BEGIN")
            with self._connection:
                self._connection.execute(begin)
                yield

    def check(self, tables: tuple[str, ...]) -> None:
        """Writing to a damaged file would spread the damage."""
        for table in tables:
            if (problem := self.value(f"PRAGMA integrity_check({table})")) != "ok":
                raise _damaged(self.path, f"its table of {table} is broken: {problem.splitlines()[-1]}")
        self._checked = True

    def get(self, name: str) -> bytes | None:
        sealed = self.value("SELECT record FROM vault WHERE name = ?", name)
        return None if sealed is None else self.cipher.unseal(sealed, name)

    def put(self, name: str, content: bytes | None) -> None:
        with self.writing():
            if content is None:
                self.run("DELETE FROM vault WHERE name = ?", name)
            else:
                self.run("REPLACE INTO vault VALUES (?, ?)", name, self.cipher.seal(content, name))

    def revision(self) -> int:
        return self.value("SELECT number FROM revision")

    def revise(self) -> None:
        self.run("UPDATE revision SET number = number + 1")


def _damaged(path: Path, how: object) -> StoreError:
    return StoreError(f"{path} is damaged ({how}). It was left as it is. Restore a backup (doorward restore)")


@contextmanager
def _recovered(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to read from. A journal that a crash left is played back into a copy of the file."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", BUSY_SECONDS, uri=True)) as source:
        try:
            source.execute("PRAGMA user_version")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
                raise
        else:
            yield source
            return
    try:
        # Shared memory first, since the system's folders are on the same card.
        with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as folder:
            shutil.copyfile(f"{path}-journal", f"{folder}/store-journal")
            with closing(sqlite3.connect(shutil.copyfile(path, f"{folder}/store"))) as source:
                yield source
    except OSError as error:
        raise StoreError(f"can't use {path}, which a crash left half written: {error.strerror}") from error


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        kind = StoreError
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                kind, advice = Unwritable, "Nothing stored was lost. Free some space, and check the card"
            case sqlite3.SQLITE_BUSY:
                advice = "Another program holds it. Try again"
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                kind, advice = Unwritable, "Check its owner, and that the disk is neither full nor read-only"
            case _ if isinstance(error, sqlite3.ProgrammingError):
                advice = "This is a fault in doorward"
            case _:
                raise _damaged(path, error) from error
        raise kind(f"can't use {path}: {error}. {advice}") from error
    except UnicodeDecodeError as error:  # SQLite quotes the damaged bytes in its message
        raise _damaged(path, "its schema is garbled") from error
