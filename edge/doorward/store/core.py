"""Residents, the audit log and the active bundle, encrypted in one SQLite file."""

from pathlib import Path
from typing import Self

from doorward.store import migrations
from doorward.store.bundles import Bundles
from doorward.store.cipher import Cipher
from doorward.store.codes import Codes
from doorward.store.credentials import Credentials
from doorward.store.database import Database
from doorward.store.log import Log
from doorward.store.people import People
from doorward.store.roster import Roster
from doorward.store.tries import Tries


class Secrets:
    """Small named values, such as the console's password hash."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, name: str) -> bytes | None:
        return self._db.get(f"secret {name}")

    def set(self, name: str, value: bytes | None) -> None:
        self._db.put(f"secret {name}", value)


class Store:
    """Threads may share one, and wait for each other. Processes each open their own."""

    def __init__(self, database: Database, max_events: int) -> None:
        self.database = database
        self.log = Log(database, Roster(database), max_events)
        self.bundles = Bundles(database, self.log)
        self.people = People(database, self.log, self.bundles)
        self.credentials = Credentials(database, self.log)
        self.codes = Codes(database, self.log)
        self.tries = Tries(database)
        self.secrets = Secrets(database)

    @staticmethod
    def create(path: Path, key: bytes) -> None:
        with Store(Database.create(path, Cipher(key)), max_events=1) as store:
            store.log.start()
            migrations.run(store.database, migrations.known())

    def revision(self) -> int:
        """Changes when residents, their rules or the bundle do. Cheap enough to poll, and writes nothing."""
        return self.database.revision()

    def verify_people(self) -> list[str]:
        """Check the whole file, and authenticate all that lets a resident in.

        Raises at a fault that concerns everyone. Returns those that concern one resident each.
        """
        self.database.check(tuple(self.database.tables()))
        for slot in self.bundles.slots()[:1]:
            self.bundles.open(slot)
        return self.people.faults()

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
