"""Adds what is kept of visits: the vectors that were learned, and snapshots. Both go by the log's event."""

from doorward.store.migrations import Migratable


def apply(database: Migratable) -> None:
    database.run(
        "CREATE TABLE learned "
        "(event INTEGER PRIMARY KEY, person INTEGER NOT NULL, bundle TEXT NOT NULL, record BLOB NOT NULL)"
    )
    database.run("CREATE INDEX learned_by_person ON learned (person)")
    database.run(
        "CREATE TABLE snapshots (event INTEGER PRIMARY KEY, time REAL, person INTEGER, record BLOB NOT NULL)"
    )
