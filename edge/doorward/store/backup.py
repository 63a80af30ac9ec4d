"""A whole home in one file under a passphrase, and back.

The file is MAGIC, a salt, and then length-prefixed sealed frames: a header, pages of rows, and an empty last
frame. Each is bound to its position, so a backup that was cut short or altered does not restore.
"""

import itertools
import os
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from doorward import settings
from doorward.errors import CheckFailed, InputError, StoreError
from doorward.home import Home, read_key, write_key
from doorward.store import Store, durable
from doorward.store.cipher import KEY_BYTES, Cipher, Unreadable
from doorward.store.database import FORMAT, Database

MAGIC = b"doorward backup 1\n"
SALT_BYTES = 16
MIN_PASSPHRASE = 10
MAX_FRAME_BYTES = 256 * 2**20
EVENTS_IN_FRAME = 1000


class _Header(msgspec.Struct):
    store_format: int
    key: bytes
    settings: str
    files: dict[str, bytes]


def back_up(home: Home, path: Path, passphrase: str, by: str = "cli") -> int:
    """Write a backup while the door runs. Returns how many residents it holds."""
    if len(passphrase) < MIN_PASSPHRASE:
        raise InputError(f"the passphrase needs at least {MIN_PASSPHRASE} characters")
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Give the backup a new name")
    if not home.store_path.exists() and not home.marker_path.exists():
        raise InputError(f"{home.path} holds no store to back up. Check DOORWARD_HOME")
    salt = os.urandom(SALT_BYTES)
    cipher = _cipher(passphrase, salt)
    with home.store() as store:
        store.verify_people()
        with durable.replacing(path) as draft, draft.open("wb") as file:
            file.write(MAGIC + salt)
            frames = itertools.chain([_header(home, store)], _pages(store.database), [None])
            for number, frame in enumerate(frames):
                sealed = cipher.seal(msgspec.msgpack.encode(frame), f"frame {number}")
                file.write(len(sealed).to_bytes(4) + sealed)
        with suppress(StoreError):  # a full or failing card is just when a backup is wanted
            store.log.append("backup", None, "a backup was written", {"by": by})
        return len(store.people.all())


def restore(
    home: Home, path: Path, passphrase: str, *, set_aside: bool = False, key_file: Path | None = None
) -> Path | None:
    """Make `home` what the backup holds. Returns the folder that now holds what was there before, if any."""
    try:
        with path.open("rb") as file, home.daemon_lock():
            _require_vacant(home, set_aside)
            frames = _frames(file, path, passphrase)
            header = msgspec.convert(next(frames), _Header)
            if header.store_format != FORMAT:
                raise InputError(f"{path} holds store format {header.store_format}. Upgrade doorward")
            text = header.settings
            if key_file:
                text = settings.changed(text, path, "store", {"key_file": str(key_file.absolute())})
            key_path = home.key_path(settings.parse(text, path))
            _require_key_place(home, key_path, header.key)
            files = {home.path / name: content for name, content in header.files.items()}
            files[home.settings_path] = text.encode()
            with home.starting(), durable.replacing(home.store_path) as draft:
                _fill(draft, header.key, frames)
                # With the marker down first, a restore that is cut short never looks like a new home.
                durable.write(home.marker_path, b"")
                aside = _move_aside(home, [*files, key_path])
                for target, content in files.items():
                    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    durable.write(target, content)
                if not key_path.exists():
                    write_key(key_path, header.key)
            return aside
    except OSError as error:
        raise InputError(f"can't restore from {path}: {error.filename}: {error.strerror}") from error


def _cipher(passphrase: str, salt: bytes) -> Cipher:
    typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
    return Cipher(Scrypt(salt, KEY_BYTES, n=2**17, r=8, p=1).derive(typed))


def _header(home: Home, store: Store) -> _Header:
    chosen = home.settings()
    named = [
        home.path / name for name in (chosen.console.certificate, chosen.console.key, chosen.mqtt.ca_file)
    ]
    files = {
        str(path.relative_to(home.path)): path.read_bytes()
        for path in named
        if _inside(home, path) and path.is_file()
    }
    return _Header(FORMAT, store.database.cipher.key, settings.text_of(home.settings_path), files)


def _pages(database: Database) -> Iterator[tuple[str, list[Any]]]:
    """The large tables go a row at a time, so that the door never waits long to write."""
    with database.reading():
        revision = database.revision()
        small = {
            t: database.run(f"SELECT * FROM {t}") for t in ("revision", "vault", "people", "sqlite_sequence")
        }
        events = database.run("SELECT * FROM events")
    yield from small.items()
    for start in range(0, len(events), EVENTS_IN_FRAME):
        yield "events", events[start : start + EVENTS_IN_FRAME]
    for table in ("samples", "templates", "bundles"):
        for (row,) in database.run(f"SELECT rowid FROM {table}"):
            yield table, database.run(f"SELECT * FROM {table} WHERE rowid = ?", row)
    if database.revision() != revision:
        raise CheckFailed("residents or models changed during the backup, so none was written. Run it again")


def _frames(file: BinaryIO, path: Path, passphrase: str) -> Iterator[Any]:
    if file.read(len(MAGIC)) != MAGIC:
        raise InputError(f"{path} is not a backup that this doorward can read")
    cipher = _cipher(passphrase, file.read(SALT_BYTES))
    for number in itertools.count():
        sealed = file.read(min(int.from_bytes(file.read(4)), MAX_FRAME_BYTES))
        try:
            frame = msgspec.msgpack.decode(cipher.unseal(sealed, f"frame {number}"))
        except Unreadable:
            cause = "it is damaged or cut short" if number else "the passphrase is wrong, or it is damaged"
            raise InputError(f"can't restore from {path}: {cause}. Nothing was changed") from None
        if frame is None:
            return
        yield frame


def _fill(path: Path, key: bytes, pages: Iterator[Any]) -> None:
    with closing(Database.create(path, Cipher(key))) as database, database.writing():
        emptied = set()
        for table, rows in pages:
            if not database.value("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", table):
                raise InputError("the backup holds a table that this doorward doesn't know. Upgrade doorward")
            if table not in emptied:
                database.run(f"DELETE FROM {table}")
                emptied.add(table)
            for row in rows:
                database.run(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", *row)
        store = Store(database, max_events=2**62)
        store.verify_people()
        store.log.append("backup", None, "restored from a backup", {"by": "cli"})


def _require_vacant(home: Home, set_aside: bool) -> None:
    if set_aside or not home.store_path.exists():
        return
    try:
        with home.store() as store:
            if not store.people.all():
                return
        found = "has residents"
    except (StoreError, InputError):
        found = "has a store that can't be opened"
    raise InputError(f"{home.path} {found}. To move that store to a subfolder and restore, add --set-aside")


def _require_key_place(home: Home, path: Path, key: bytes) -> None:
    if _inside(home, path) and path.parent.is_dir():
        return
    if not path.parent.is_dir():
        raise InputError(f"the key belongs in {path.parent}, which is missing. Mount it, or use --key-file")
    if path.exists() and read_key(path) != key:
        raise InputError(f"{path} is another store's key. Name a new file with --key-file")


def _inside(home: Home, path: Path) -> bool:
    return path.resolve().is_relative_to(home.path.resolve()) and path.is_relative_to(home.path)


def _move_aside(home: Home, replaced: list[Path]) -> Path | None:
    """The old store goes first, with its journal, which would otherwise be played into the new one."""
    paths = [home.store_path, Path(f"{home.store_path}-journal"), *replaced]
    present = [path for path in dict.fromkeys(paths) if _inside(home, path) and path.exists()]
    if not present:
        return None
    aside = Path(tempfile.mkdtemp(prefix=time.strftime("replaced-%Y%m%d-"), dir=home.path))
    for path in present:
        target = aside / path.relative_to(home.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
    return aside
