"""Backups on a timer: where they go, how often, and how many are kept.

The plan is in the store, since it holds the passphrase. What is due follows from the files in the folder, so
a new or emptied disk gets a backup at once.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from doorward.errors import InputError, StoreError
from doorward.store import backup
from doorward.store.core import Store
from doorward.store.home import Home

PLAN = "backup plan"
KEEP, MAX_KEEP = 7, 1000
EVERY_HOURS, MAX_HOURS = 24, 24 * 366


class BackupPlan(msgspec.Struct, frozen=True):
    folder: str
    passphrase: str
    keep: int
    every_hours: float


def read(store: Store) -> BackupPlan | None:
    content = store.database.get(PLAN)
    return msgspec.msgpack.decode(content, type=BackupPlan) if content else None


def start(
    home: Home,
    folder: Path,
    passphrase: str,
    keep: int = KEEP,
    every_hours: float = EVERY_HOURS,
    by: str = "cli",
) -> Path:
    """Write a first backup, and only if that works make this the plan. Returns the backup's path."""
    if not 1 <= keep <= MAX_KEEP:
        raise InputError(f"the number of backups to keep must be from 1 to {MAX_KEEP}")
    if not 1 <= every_hours <= MAX_HOURS:
        raise InputError(f"the hours between backups must be from 1 to {MAX_HOURS}")
    if not (str(folder).isprintable() and passphrase.encode(errors="ignore").decode() == passphrase):
        raise InputError("the folder or the passphrase has a character that is not text. Type it again")
    plan = BackupPlan(str(folder.absolute()), passphrase, keep, every_hours)
    if Path(plan.folder).resolve().is_relative_to(home.path.resolve()):
        raise InputError(f"a backup inside {home.path} would be lost with it. Name a folder on another disk")
    path = write(home, plan, by)
    with home.store() as store, store.database.writing():
        store.database.put(PLAN, msgspec.msgpack.encode(plan))
        store.log.append("backup", None, f"backups go to {plan.folder} every {every_hours:g} h", {"by": by})
    return path


def stop(store: Store, by: str = "cli") -> None:
    """Forget the plan and its passphrase. The backups that were written stay."""
    with store.database.writing():
        if read(store):
            store.database.put(PLAN, None)
            store.log.append("backup", None, "backups on a timer were stopped", {"by": by})


def due(store: Store, plan: BackupPlan, now: float) -> bool:
    """Raises if the folder can't be read. A backup from the future is due too: the clock was wrong."""
    newest = list(_written(store, plan).values())[-1:]
    try:
        return not newest or abs(now - newest[0].stat().st_mtime) >= plan.every_hours * 3600
    except OSError as error:
        raise StoreError(f"can't read {newest[0]}: {error.strerror}") from error


def write(home: Home, plan: BackupPlan, by: str = "timer") -> Path:
    """Write the plan's next backup, and only then delete its oldest ones."""
    with home.store() as store:
        earlier, prefix = _written(store, plan), _prefix(store)
    path = Path(plan.folder) / f"{prefix}{max(earlier, default=0) + 1:05}-{time.strftime('%Y-%m-%d')}.backup"
    backup.back_up(home, path, plan.passphrase, by)
    # A file server stamps it by its own clock. If that is far from ours, a backup would be due each minute,
    # and those would push out all the earlier ones.
    with suppress(OSError):
        os.utime(path, (time.time(),) * 2)
    for old in [*earlier.values(), path][: -plan.keep]:
        try:
            old.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"can't delete the old backup {old}: {error.strerror}") from error
    return path


def last_backup(store: Store) -> float | None:
    """When the log last saw a backup written, by hand or by the timer, as a Unix time."""
    before = None
    while entries := store.log.query("backup", before=before, limit=10):
        if written := [entry.time for entry in entries if entry.reason == backup.WRITTEN]:
            return written[0]
        before = entries[-1].id
    return None


def _prefix(store: Store) -> str:
    """The start of this door's file names, so that doors that share a folder leave each other's alone."""
    return f"doorward-{store.database.cipher.blind('backups').hex()[:6]}-"


def _written(store: Store, plan: BackupPlan) -> dict[int, Path]:
    """This door's backups by serial number, oldest first. The date is not used: a Pi's can be wrong."""
    name = re.compile(rf"{_prefix(store)}(\d+)-[\d-]+\.backup")
    try:
        paths = list(Path(plan.folder).iterdir())
    except OSError as error:
        # It is never made here: with the disk unplugged, it would be made on the card.
        raise StoreError(
            f"can't use the backup folder {plan.folder}: {error.strerror}. Make it, or plug its disk in"
        ) from error
    return dict(sorted((int(found[1]), path) for path in paths if (found := name.fullmatch(path.name))))
