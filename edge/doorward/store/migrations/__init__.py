"""Changes to the store's layout since format 1. Each module here is one, and they run in the order of names.

A module such as `m020_codes.py` has one function, which runs in one transaction:

    def apply(database: Migratable) -> None:
        database.run("CREATE TABLE codes (id INTEGER PRIMARY KEY, person INTEGER, record BLOB NOT NULL)")

Backups carry every table, and rows with a `person` column are erased with that resident. A release that lacks
a migration still opens the store, so that an owner can roll back. If it must not, because it would misread a
changed table or overlook a rule that keeps someone out, set `FORMAT` in the module above the highest so far.
Never change or rename a module that has been released.
"""

import importlib
import pkgutil
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

LEDGER = "migrations"


class Migratable(Protocol):
    """What a migration may do with the store's `Database`."""

    def run(self, sql: str, /, *values: Any) -> Any: ...

    def tables(self) -> Collection[str]: ...

    def format(self) -> int: ...

    def writing(self) -> AbstractContextManager[Any]: ...


class Migration(NamedTuple):
    name: str
    apply: Callable[[Migratable], None]
    format: int


def known() -> list[Migration]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in names}
    return [Migration(name, module.apply, getattr(module, "FORMAT", 1)) for name, module in modules.items()]


def newest_format() -> int:
    return max((migration.format for migration in known()), default=1)


def applied(database: Migratable) -> list[str]:
    """The names of the migrations that this store has had, in the order in which it had them."""
    if LEDGER not in database.tables():
        return []
    return [name for (name,) in database.run(f"SELECT name FROM {LEDGER} ORDER BY rowid")]


def pending(database: Migratable) -> list[Migration]:
    done = applied(database)
    return [migration for migration in known() if migration.name not in done]


def run(database: Migratable, migrations: list[Migration]) -> None:
    for migration in migrations:
        with database.writing():
            if migration.name in applied(database):  # another process came first
                continue
            database.run(f"CREATE TABLE IF NOT EXISTS {LEDGER} (name TEXT PRIMARY KEY)")
            migration.apply(database)
            database.run(f"INSERT INTO {LEDGER} VALUES (?)", migration.name)
            database.run(f"PRAGMA user_version = {max(migration.format, database.format())}")
