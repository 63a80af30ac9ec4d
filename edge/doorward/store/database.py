"""The SQLite file: its format, its transactions, and its errors in plain words."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from doorward.errors import StoreError
from doorward.store.cipher import Cipher, Unreadable

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"DOOR")
BUSY_SECONDS = 30
KEY_CHECK = "key check"

# Every `record` is sealed. AUTOINCREMENT, so that the log never ascribes old events to a new resident.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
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


class Database:
    """One connection, which threads take turns on.

    It uses a rollback journal: unlike a write-ahead log, that can be read on a full disk, and it leaves no
    copy of erased pages beside the file.
    """

    def __init__(self, path: Path, cipher: Cipher) -> None:
        self.path, self.cipher = path, cipher
        self._turn = threading.RLock()
        self._checked = False
        with _explained(path):
            self._connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode=rw",
                uri=True,
                timeout=BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            self._recognise()
        except StoreError:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path, cipher: Cipher) -> "Database":
        """Lay out an empty file."""
        with _explained(path), closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"BEGIN; {SCHEMA}")
            connection.execute("INSERT INTO vault VALUES (?, ?)", (KEY_CHECK, cipher.seal(b"", KEY_CHECK)))
            connection.commit()
        return cls(path, cipher)

    def _recognise(self) -> None:
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise _damaged(self.path, "it is empty, or not a doorward store")
        if (found := self.value("PRAGMA user_version")) != FORMAT:
            raise StoreError(
                f"{self.path} has store format {found}; this doorward reads format {FORMAT}. Upgrade doorward"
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

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    def run(self, sql: str, *parameters: Any) -> list[Any]:
        with self._turn, _explained(self.path):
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
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                advice = "Nothing stored was lost. Free some space, and check the card"
            case sqlite3.SQLITE_BUSY:
                advice = "Another program holds it. Try again"
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                advice = "Check its owner, and that the disk is neither full nor read-only"
            case _ if isinstance(error, sqlite3.ProgrammingError):
                advice = "This is a fault in doorward"
            case _:
                raise _damaged(path, error) from error
        raise StoreError(f"can't use {path}: {error}. {advice}") from error
    except UnicodeDecodeError as error:  # SQLite quotes the damaged bytes in its message
        raise _damaged(path, "its schema is garbled") from error
