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
from doorward.settings import LockSettings, Settings
from doorward.store import durable, migrations, settings_file, wiring
from doorward.store.cipher import KEY_BYTES, Cipher, Unreadable
from doorward.store.core import Store
from doorward.store.database import Database
from doorward.store.home import Home, read_key, write_key

MAGIC = b"doorward backup 1\n"
SALT_BYTES = 16
MIN_PASSPHRASE = 10
MAX_FRAME_BYTES = 256 * 2**20
ROWS_IN_FRAME = 1000
FRAME_BYTES = 2**20
LARGE_TABLES = ("samples", "templates", "bundles", "snapshots")
WRITTEN = "a backup was written"


class _Header(msgspec.Struct):
    store_format: int
    key: bytes
    settings: str
    files: dict[str, bytes]
    migrations: list[str] = []


def back_up(home: Home, path: Path, passphrase: str, by: str = "cli") -> int:
    """Write a backup while the door runs. Returns how many residents it holds, damaged ones included."""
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
        _discard_drafts(path.parent)
        with durable.replacing(path) as draft, durable.noted(draft, home.path), draft.open("wb") as file:
            # The salt comes last. Until then, no passphrase opens what a killed backup leaves.
            file.write(MAGIC + bytes(SALT_BYTES))
            frames = itertools.chain([_header(home, store)], _pages(store.database), [None])
            for number, frame in enumerate(frames):
                sealed = cipher.seal(msgspec.msgpack.encode(frame), f"frame {number}")
                file.write(len(sealed).to_bytes(4) + sealed)
            file.flush()
            durable.sync(draft)
            os.pwrite(file.fileno(), salt, len(MAGIC))
        with suppress(StoreError):  # a full or failing card is just when a backup is wanted
            store.log.append("backup", None, WRITTEN, {"by": by})
        return len(store.people.all()) + len(store.people.unreadable())


def as_bytes(home: Home, passphrase: str, by: str) -> bytes:
    """A backup for downloading."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            back_up(home, path := Path(folder) / "door.backup", passphrase, by)
            return path.read_bytes()
    except OSError as error:
        raise StoreError(f"can't prepare the backup: {error.strerror}") from error


def restore(
    home: Home, path: Path, passphrase: str, *, set_aside: bool = False, key_file: Path | None = None
) -> Path | None:
    """Make `home` what the backup holds, but for its wiring. Returns the folder of what was there before."""
    try:
        with path.open("rb") as file, home.daemon_lock():
            durable.sweep(home.path)
            _require_vacant(home, set_aside)
            frames = _frames(file, path, passphrase)
            header = msgspec.convert(next(frames), _Header)
            known = {migration.name: migration for migration in migrations.known()}
            if header.store_format > migrations.newest_format() or set(header.migrations) - set(known):
                raise InputError(f"{path} was written by a later release. Upgrade doorward")
            text, offered = _rewired(home, header.settings, path)
            if key_file:
                text = settings.changed(text, path, "store", {"key_file": str(key_file.absolute())})
            chosen = settings.parse(text, path)
            key_path = home.key_path(chosen)
            _require_key_place(home, key_path, header.key)
            files = {_confined(home, name, chosen, path): content for name, content in header.files.items()}
            files[home.settings_path] = text.encode()
            with home.starting(), durable.replacing(home.store_path) as draft:
                _fill(draft, header.key, [known[name] for name in header.migrations], frames)
                # With the marker down first, a restore that is cut short never looks like a new home.
                durable.write(home.marker_path, b"")
                home.wiring.offer(offered)
                aside = _move_aside(home, [*files, key_path])
                for target, content in files.items():
                    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    durable.write(target, content)
                if not key_path.exists():
                    write_key(key_path, header.key)
            return aside
    except OSError as error:
        raise InputError(f"can't restore from {path}: {error.filename}: {error.strerror}") from error


def _rewired(home: Home, text: str, path: Path) -> tuple[str, LockSettings | None]:
    """A backup's settings with this device's wiring, and the backup's wiring if the device has no lock."""
    theirs = settings.parse(text, path).lock
    try:
        ours = home.settings().lock
    except InputError:
        ours, remembered = LockSettings(), home.wiring.remembered()
        with suppress(InputError):
            ours = home.wiring.current()
        if remembered and (remembered.pin, remembered.unlock_level) == (ours.pin, ours.unlock_level):
            ours = remembered
    if ours.pin is not None:
        home.wiring.remember(ours)
    kept = ours.__struct_fields__ if ours.pin is not None else wiring.PINS
    values = {key: getattr(ours, key) for key in kept if getattr(ours, key) != getattr(theirs, key)}
    offered = theirs if ours.pin is None and wiring.pins_of(theirs) else None
    return settings.changed(text, path, "lock", values) if values else text, offered


def _confined(home: Home, name: str, chosen: Settings, path: Path) -> Path:
    """Where a file of the backup goes. It must lie in the home, and be none of the home's own."""
    target = home.path / name
    own = (
        home.store_path,
        Path(f"{home.store_path}-journal"),
        home.marker_path,
        home.key_path(chosen),
        home.wiring.remembered_path,
        home.wiring.restored_path,
    )
    if (
        "\0" in name
        or not _inside(home, target)
        or target.is_dir()
        or target.resolve() in map(Path.resolve, own)
    ):
        raise InputError(
            f"can't restore from {path}: its file {name!r} has no place in the home. Nothing was changed"
        )
    return home.path / target.resolve().relative_to(home.path.resolve())


def _discard_drafts(folder: Path) -> None:
    """Delete what killed backups left there. The folder is the user's, so each file is checked first."""
    for draft in folder.glob(durable.DRAFT):
        with suppress(OSError), draft.open("rb") as file:
            if file.read(len(MAGIC)) == MAGIC:
                durable.discard(draft)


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
    database, text = store.database, settings_file.text_of(home.settings_path)
    return _Header(database.format(), database.cipher.key, text, files, migrations.applied(database))


def _pages(database: Database) -> Iterator[tuple[str, list[Any]]]:
    """The large tables go a row at a time, so that the door never waits long to write."""
    with database.reading():
        revision = database.revision()
        small = {
            table: database.run(f'SELECT * FROM "{table}"')
            for table in database.tables()
            if table not in (*LARGE_TABLES, migrations.LEDGER)
        }
        large = {table: database.run(f"SELECT rowid FROM {table}") for table in LARGE_TABLES}
    # Inserting rows moves the counters of AUTOINCREMENT, so those follow the rest.
    for table in sorted(small, key=lambda table: table == "sqlite_sequence"):
        page: list[Any] = []
        size = 0
        for row in small[table]:
            page.append(row)
            size += sum(len(value) for value in row if isinstance(value, bytes | str))
            if size > FRAME_BYTES or len(page) == ROWS_IN_FRAME:
                yield table, page
                page, size = [], 0
        yield table, page
    for table, rows in large.items():
        for (row,) in rows:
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


def _fill(path: Path, key: bytes, had: list[migrations.Migration], pages: Iterator[Any]) -> None:
    """Lay out the store as it was when the backup was written, fill it, and then bring it up to date."""
    with closing(Database.create(path, Cipher(key))) as database, database.writing():
        Store(database, max_events=1).log.start()
        migrations.run(database, had)
        tables, emptied = database.tables(), set()
        for table, rows in pages:
            if table not in tables:
                raise InputError("the backup holds a table that this doorward doesn't know. Upgrade doorward")
            if table not in emptied:
                database.run(f'DELETE FROM "{table}"')
                emptied.add(table)
            for row in rows:
                marks = ",".join("?" * len(row))
                database.run(f'INSERT INTO "{table}" VALUES ({marks})', *row)
        migrations.run(database, migrations.pending(database))
        store = Store(database, max_events=2**62)
        store.verify_people()
        store.codes.void_unused()  # nothing tells which were used after the backup was written
        store.log.append("backup", None, "restored from a backup", {"by": "cli"})


def _require_vacant(home: Home, set_aside: bool) -> None:
    if set_aside or not home.store_path.exists():
        return
    try:
        with home.store() as store:
            if not store.people.all() and not store.people.unreadable():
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
