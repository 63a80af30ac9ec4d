"""One-time codes, as keyed hashes: issuing, revoking and using them up."""

import hmac
from datetime import datetime

import msgspec
from msgspec.structs import replace

from doorward.access import names
from doorward.access.codes import (
    CODE_DIGITS,
    MOST_UNUSED,
    REFUSALS,
    UNSPENT,
    CodeState,
    GuestCode,
    check_span,
)
from doorward.access.credentials import random_digits
from doorward.access.person import Person, iso, showable
from doorward.access.schedule import refusal
from doorward.errors import InputError
from doorward.identity.reasons import Reason
from doorward.store.cipher import Unreadable
from doorward.store.database import Database
from doorward.store.log import Log
from doorward.store.roster import Roster

KEPT_SPENT = 100
"""So many codes that are over stay listed."""


class _Record(msgspec.Struct, frozen=True):
    """A resident's code has their number in place of their name, and is erased with them."""

    code: GuestCode
    person: int | None
    digest: bytes


class Codes:
    """A damaged record is no code: it opens nothing."""

    def __init__(self, database: Database, log: Log) -> None:
        self._db, self._log, self._roster = database, log, Roster(database)

    def issue(
        self, guest: str, starts: datetime | None, ends: datetime, now: datetime | None, by: str = "cli"
    ) -> tuple[GuestCode, str]:
        """Gives the code and its digits, which can't be read again. `now` is None if it may be wrong."""
        guest = names.clean(guest)
        if now is None:
            raise InputError("a code needs the time, and the clock is not known to be set. Confirm it first")
        starts = starts or now
        check_span(starts, ends, now)
        with self._db.writing():
            records = self._records()
            unspent = [record for record in records if record.code.state(now) in UNSPENT]
            if len(unspent) >= MOST_UNUSED:
                raise InputError(f"{MOST_UNUSED} codes are unused, which is the limit. Revoke one first")
            for old in [record for record in records if record not in unspent][KEPT_SPENT:]:
                self._db.run("DELETE FROM guest_codes WHERE id = ?", old.code.id)
            digits = random_digits(CODE_DIGITS)
            while self._find(digits):
                digits = random_digits(CODE_DIGITS)
            number = (self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'guest_codes'") or 0) + 1
            entry = self._roster.find(guest)
            span = showable(starts.timestamp()), showable(ends.timestamp())
            code = GuestCode(number, "" if entry else guest, *span, resident=entry is not None)
            record = _Record(code, entry.person.id if entry else None, self._hash(digits))
            self._save(record)
            first, last = (iso(seconds, now.tzinfo) for seconds in span)
            return self._audit(record, f"code {number} issued, from {first} until {last}", by), digits

    def all(self) -> list[GuestCode]:
        """Newest first."""
        with self._db.reading():
            return [self._named(record) for record in self._records()]

    def revoke(self, number: int, by: str = "cli") -> GuestCode:
        with self._db.writing():
            record = self._numbered(number)
            if (state := record.code.state(None)) not in UNSPENT:
                raise InputError(f"there is nothing to revoke: code {number} is already {state.value}")
            return self._audit(self._change(record, ended=CodeState.REVOKED), f"code {number} revoked", by)

    def redeem(self, digits: str, now: datetime | None) -> tuple[GuestCode | None, Reason | None]:
        """The code with these digits, and why it opens nothing. With no such reason, it is used on disk."""
        with self._db.writing():
            if not (record := self._find(digits)):
                return None, Reason.UNKNOWN_CODE
            if why := REFUSALS.get(record.code.state(now)) or self._barred(record, now):
                return self._named(record), why
            assert now is not None
            return self._named(self._change(record, used=now.timestamp())), None

    def give_back(self, number: int) -> None:
        """Undo `redeem` for a code for which the lock is known not to have moved."""
        with self._db.writing():
            self._change(self._numbered(number), used=None)

    def void_unused(self) -> int:
        """For a restore: nothing tells which codes were used after the backup. Gives how many there were."""
        with self._db.writing():
            unused = [record for record in self._records() if record.code.state(None) in UNSPENT]
            for record in unused:
                self._change(record, ended=CodeState.VOID)
        return len(unused)

    def file_under(self, person: Person) -> None:
        """Make a resident's own the codes that were issued under their name before it was theirs."""
        with self._db.writing():
            for record in self._records():
                if record.person is None and names.key(record.code.guest) == names.key(person.name):
                    self._change(replace(record, person=person.id), guest="", resident=True)

    def _barred(self, record: _Record, now: datetime | None) -> Reason | None:
        """A resident's rules hold for their code, even if their record was damaged when it was issued."""
        number = self._roster.number_of(record.code.guest) if record.person is None else record.person
        if number is None:
            return None
        entry = self._roster.numbered(number)
        return refusal(entry.person if entry else None, now)

    def _named(self, record: _Record) -> GuestCode:
        if record.person is None:
            return record.code
        entry = self._roster.numbered(record.person)
        return replace(record.code, guest=entry.person.name if entry else f"resident {record.person}")

    def _audit(self, record: _Record, reason: str, by: str) -> GuestCode:
        code = self._named(record)
        guest = {} if code.resident else {"guest": code.guest}
        self._log.append("code", code.guest if code.resident else None, reason, {"by": by} | guest)
        return code

    def _hash(self, digits: str) -> bytes:
        return self._db.cipher.blind(f"\0guest code {digits}")

    def _find(self, digits: str) -> _Record | None:
        digest = self._hash(digits)
        return next((r for r in self._records() if hmac.compare_digest(r.digest, digest)), None)

    def _numbered(self, number: int) -> _Record:
        if record := next((record for record in self._records() if record.code.id == number), None):
            return record
        raise InputError(f"there is no code number {number}")

    def _records(self) -> list[_Record]:
        records = []
        for row in self._db.run("SELECT id, person, CAST(record AS BLOB) FROM guest_codes ORDER BY id DESC"):
            try:
                content = self._db.cipher.unseal(row[2], _place(row[0], row[1]))
            except Unreadable:
                continue
            records.append(msgspec.msgpack.decode(content, type=_Record))
        return records

    def _change(self, record: _Record, **changes: object) -> _Record:
        self._save(record := replace(record, code=replace(record.code, **changes)))
        return record

    def _save(self, record: _Record) -> None:
        sealed = self._db.cipher.seal(msgspec.msgpack.encode(record), _place(record.code.id, record.person))
        self._db.run("REPLACE INTO guest_codes VALUES (?, ?, ?)", record.code.id, record.person, sealed)


def _place(number: int, person: int | None) -> str:
    return f"guest code {number} {person}"
