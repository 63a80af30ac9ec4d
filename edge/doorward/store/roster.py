"""The table of residents: one sealed row each, found by a blinded name."""

import msgspec

from doorward import names
from doorward.store.cipher import Cipher
from doorward.store.database import Database
from doorward.store.records import Person


class Entry(msgspec.Struct, frozen=True):
    """`key` seals this person's samples and templates, and changes whenever the samples do."""

    person: Person
    key: bytes

    @property
    def cipher(self) -> Cipher:
        return Cipher(self.key)


_decode = msgspec.msgpack.Decoder(Entry).decode


class Roster:
    def __init__(self, database: Database) -> None:
        self._db = database

    def find(self, name: str) -> Entry | None:
        rows = self._db.run("SELECT id, name, record FROM people WHERE name = ?", self._blind(name))
        return self._open(*rows[0]) if rows else None

    def numbered(self, number: int) -> Entry | None:
        rows = self._db.run("SELECT id, name, record FROM people WHERE id = ?", number)
        return self._open(*rows[0]) if rows else None

    def all(self) -> list[Entry]:
        return [self._open(*row) for row in self._db.run("SELECT id, name, record FROM people")]

    def next_id(self) -> int:
        return (self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'people'") or 0) + 1

    def save(self, entry: Entry) -> None:
        number, name = entry.person.id, self._blind(entry.person.name)
        sealed = self._db.cipher.seal(msgspec.msgpack.encode(entry), _place(number, name))
        self._db.run("REPLACE INTO people VALUES (?, ?, ?)", number, name, sealed)

    def erase(self, number: int) -> None:
        """Rewrite the table. Deleting one row would leave the copies that page splits made of it."""
        others = self._db.run("SELECT * FROM people WHERE id != ?", number)
        self._db.run("DELETE FROM people")
        for row in others:
            self._db.run("INSERT INTO people VALUES (?, ?, ?)", *row)

    def _blind(self, name: str) -> bytes:
        return self._db.cipher.blind(names.key(name))

    def _open(self, number: int, name: bytes, sealed: bytes) -> Entry:
        return _decode(self._db.cipher.unseal(sealed, _place(number, name)))


def _place(number: int, name: bytes) -> str:
    return f"person {number} {name.hex() if isinstance(name, bytes) else ''}"
