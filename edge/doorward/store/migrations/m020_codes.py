"""Residents' PINs and cards, one-time codes, and the failed tries at either."""

from doorward.store.migrations import Migratable


def apply(database: Migratable) -> None:
    database.run(
        "CREATE TABLE credentials "
        "(person INTEGER, kind TEXT, record BLOB NOT NULL, PRIMARY KEY (person, kind))"
    )
    database.run(
        "CREATE TABLE guest_codes "
        "(id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER, record BLOB NOT NULL)"
    )
    database.run("CREATE TABLE failed_tries (person INTEGER PRIMARY KEY, record BLOB NOT NULL)")
