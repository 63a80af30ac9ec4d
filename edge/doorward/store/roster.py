"""The table of residents: one sealed row each, found by a blinded name."""

import msgspec

from doorward.access import names
from doorward.access.person import Person
from doorward.store.cipher import Cipher, Unreadable
from doorward.store.database import Database


class RosterEntry(msgspec.Struct, frozen=True):
    """`key` seals this person's samples and templates, and changes whenever the samples do."""

    person: Person
    key: bytes

    @property
    def cipher(self) -> Cipher:
        return Cipher(self.key)


_decode = msgspec.msgpack.Decoder(RosterEntry).decode
_ROWS = "SELECT id, CAST(name AS BLOB), CAST(record AS BLOB) FROM people"


class Roster:
    def __init__(self, database: Database) -> None:
        self._db = database

    def find(self, name: str) -> RosterEntry | None:
        """None also stands for a resident whose record is damaged: nothing is known of them."""
        return next(iter(self._readable("WHERE name = ?", self._blind(name))), None)

    def numbered(self, number: int) -> RosterEntry | None:
        return next(iter(self._readable("WHERE id = ?", number)), None)

    def all(self) -> list[RosterEntry]:
        return self._readable()

    def unreadable(self) -> list[int]:
        """The numbers of the residents whose records are damaged."""
        return [row[0] for row in self._db.run(_ROWS) if self._open(*row) is None]

    def number_of(self, name: str) -> int | None:
        """The number that is filed under this name, even if its record is damaged."""
        return self._db.value("SELECT id FROM people WHERE name = ?", self._blind(name))

    def next_id(self) -> int:
        return (self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'people'") or 0) + 1

    def save(self, entry: RosterEntry) -> None:
        number, name = entry.person.id, self._blind(entry.person.name)
        sealed = self._db.cipher.seal(msgspec.msgpack.encode(entry), _place(number, name))
        self._db.run("REPLACE INTO people VALUES (?, ?, ?)", number, name, sealed)

    def erase(self, number: int) -> None:
        """Erase a resident from every table but the log.

        This table is rewritten: deleting one row would leave the copies that page splits made of their key.
        """
        for table in self._db.tables():
            if table != "events" and "person" in self._db.columns(table):
                self._db.run(f'DELETE FROM "{table}" WHERE person = ?', number)
        others = self._db.run("SELECT * FROM people WHERE id != ?", number)
        self._db.run("DELETE FROM people")
        for row in others:
            self._db.run(f"INSERT INTO people VALUES ({','.join('?' * len(row))})", *row)

    def _blind(self, name: str) -> bytes:
        return self._db.cipher.blind(names.key(name))

    def _readable(self, where: str = "", *parameters: object) -> list[RosterEntry]:
        return [entry for row in self._db.run(f"{_ROWS} {where}", *parameters) if (entry := self._open(*row))]

    def _open(self, number: int, name: bytes, sealed: bytes) -> RosterEntry | None:
        try:
            return _decode(self._db.cipher.unseal(sealed, _place(number, name)))
        except Unreadable:
            return None


def _place(number: int, name: bytes) -> str:
    return f"person {number} {name.hex() if isinstance(name, bytes) else ''}"
