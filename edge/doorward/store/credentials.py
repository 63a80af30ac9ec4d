"""Residents' PINs and cards, as keyed hashes. Each change and its audit event are one transaction."""

import hmac

from doorward.access.credentials import Credential, CredentialKind
from doorward.access.person import Person
from doorward.errors import InputError
from doorward.store.cipher import Unreadable
from doorward.store.database import Database
from doorward.store.log import Log
from doorward.store.roster import Roster
from doorward.store.tries import Tries


class Credentials:
    """A resident has at most one of each kind. Neither can be read back."""

    def __init__(self, database: Database, log: Log) -> None:
        self._db, self._log, self._roster = database, log, Roster(database)

    def set(self, name: str, credential: Credential, by: str = "cli") -> Person:
        """Replace the one that they had. Their failed tries are forgotten with it."""
        kind = credential.kind
        with self._db.writing():
            person = self._person(name)
            if (holder := self.card_holder(credential)) and holder.id != person.id:
                raise InputError(f"that card belongs to {holder.name}. Take it from them first")
            sealed = self._db.cipher.seal(self._hash(person.id, credential), _place(person.id, kind))
            self._db.run("REPLACE INTO credentials VALUES (?, ?, ?)", person.id, kind.value, sealed)
            Tries(self._db).save(person.id, 0)
            self._log.append("access", person.name, f"{kind.label} set", {"by": by})
        return person

    def remove(self, name: str, kind: CredentialKind, by: str = "cli") -> Person:
        with self._db.writing():
            person = self._person(name)
            if kind not in self.kinds(name):
                raise InputError(f"{person.name} has no {kind.label}")
            self._db.run("DELETE FROM credentials WHERE person = ? AND kind = ?", person.id, kind.value)
            self._log.append("access", person.name, f"{kind.label} removed", {"by": by})
        return person

    def kinds(self, name: str) -> list[CredentialKind]:
        """What this resident can use. A damaged one counts as none, and can be set again."""
        entry = self._roster.find(name)
        return [kind for kind in CredentialKind if entry and self._stored(entry.person.id, kind)]

    def holds(self, person: Person, credential: Credential) -> bool:
        stored = self._stored(person.id, credential.kind)
        return stored is not None and hmac.compare_digest(stored, self._hash(person.id, credential))

    def card_holder(self, credential: Credential) -> Person | None:
        """Whose card this is. A PIN names nobody: it is only ever compared with that of the face's owner."""
        if credential.kind is not CredentialKind.CARD:
            return None
        with self._db.reading():
            return next((e.person for e in self._roster.all() if self.holds(e.person, credential)), None)

    def _person(self, name: str) -> Person:
        if entry := self._roster.find(name):
            return entry.person
        raise InputError(f"nobody named {name!r} is enrolled")

    def _hash(self, number: int, credential: Credential) -> bytes:
        return self._db.cipher.blind(f"\0{_place(number, credential.kind)} {credential.digits}")

    def _stored(self, number: int, kind: CredentialKind) -> bytes | None:
        sealed = self._db.value(
            "SELECT CAST(record AS BLOB) FROM credentials WHERE person = ? AND kind = ?", number, kind.value
        )
        try:
            return self._db.cipher.unseal(sealed, _place(number, kind))
        except Unreadable:
            return None


def _place(number: int, kind: CredentialKind) -> str:
    return f"credential {number} {kind.value}"
