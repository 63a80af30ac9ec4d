"""Residents, the audit log and the active bundle, encrypted in one SQLite file."""

from pathlib import Path
from typing import Self

from doorward.store.bundles import Bundles
from doorward.store.cipher import Cipher
from doorward.store.database import CHECKED_BEFORE_WRITING, Database
from doorward.store.log import Event, Log
from doorward.store.people import People
from doorward.store.records import Enrolment, Person
from doorward.store.roster import Roster

__all__ = ["Enrolment", "Event", "Person", "Store"]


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
        self.secrets = Secrets(database)

    @staticmethod
    def create(path: Path, key: bytes) -> None:
        with Store(Database.create(path, Cipher(key)), max_events=1) as store:
            store.log.start()

    def revision(self) -> int:
        """Changes when residents, their rules or the bundle do. Cheap enough to poll, and writes nothing."""
        return self.database.revision()

    def verify_people(self) -> None:
        """Check the whole file, and authenticate all that lets a resident in. Raises at the first fault."""
        self.database.check((*CHECKED_BEFORE_WRITING, "samples"))
        for person in self.people.all():
            self.people.samples(person.name)
        for slot in self.bundles.slots()[:1]:
            self.people.templates(self.bundles.open(slot).id)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
