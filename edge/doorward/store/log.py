"""The audit log: a bounded chain of sealed events."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime, tzinfo
from typing import Any

import msgspec

from doorward.access.person import iso
from doorward.errors import CheckFailed, InputError
from doorward.store.cipher import TAG_BYTES, Unreadable
from doorward.store.database import Database
from doorward.store.roster import Roster

ENDS = "log ends"
PAGE = 2000


class LogEntry(msgspec.Struct, frozen=True):
    id: int
    time: float
    kind: str
    person: str | None
    reason: str
    details: dict[str, Any]

    def as_dict(self, zone: tzinfo | None = None) -> dict[str, Any]:
        return msgspec.structs.asdict(self) | {"time": iso(self.time, zone)}


class ChainEnds(msgspec.Struct, frozen=True):
    """The ids that the log should hold, and its newest event's tag. Sealed, so that cuts show."""

    first: int = 1
    last: int = 0
    tag: bytes = b""


class _Body(msgspec.Struct, array_like=True):
    previous: bytes
    reason: str
    details: dict[str, Any]


_encode = msgspec.msgpack.Encoder(enc_hook=lambda value: value.tolist()).encode  # NumPy's numbers
_decode = msgspec.msgpack.Decoder(_Body).decode


class Log:
    """Events refer to residents by number, so removing someone takes their name out of the log too."""

    def __init__(self, database: Database, roster: Roster, max_events: int) -> None:
        self._db, self._roster, self._max_events = database, roster, max_events

    def append(
        self, kind: str, person: str | None = None, reason: str = "", details: Mapping[str, Any] | None = None
    ) -> LogEntry:
        """The event is on disk when this returns."""
        db = self._db
        with db.writing():
            ends = self._ends()
            entry = self._roster.find(person) if person else None
            row = (ends.last + 1, time.time(), kind, entry.person.id if entry else None)
            body = _encode(_Body(ends.tag, _storable(reason), _storable(dict(details or {}))))
            written = _decode(body)  # what can't be read back is never stored
            sealed = db.cipher.seal(body, _place(*row))
            db.run("INSERT INTO events VALUES (?, ?, ?, ?, ?)", *row, sealed)
            first = max(ends.first, row[0] - self._max_events + 1)
            db.run("DELETE FROM events WHERE id < ?", first)
            db.put(ENDS, _encode(ChainEnds(first, row[0], sealed[-TAG_BYTES:])))
        return LogEntry(*row[:3], entry.person.name if entry else None, reason, written.details)

    def query(
        self,
        kind: str | None = None,
        person: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        before: int | None = None,
        limit: int | None = 100,
    ) -> list[LogEntry]:
        """Newest first. `before` is an event's id, for paging; a `limit` of None returns all."""
        entry = self._roster.find(person) if person else None
        if person and not entry:
            raise InputError(f"nobody named {person!r} is enrolled")
        filters = {
            "kind = ?": kind or None,
            "person = ?": entry and entry.person.id,
            "time >= ?": since and since.timestamp(),
            "time < ?": until and until.timestamp(),
        }
        rows = list(self._rows({k: v for k, v in filters.items() if v is not None}, before, limit))
        labels = {number: self._label(number) for number in {row[3] for row in rows}}
        return [self._event(row, labels[row[3]]) for row in rows]

    def kinds(self) -> list[str]:
        return [kind for (kind,) in self._db.run("SELECT DISTINCT kind FROM events ORDER BY kind")]

    def verify(self) -> ChainEnds:
        """Raises CheckFailed unless every event is there, in order and unaltered."""
        with self._db.reading():
            ends = self._ends()
            rows = self._db.run("SELECT * FROM events ORDER BY id DESC")
        expected, tag = ends.last, ends.tag
        for row in rows:
            if row[0] < expected:
                break
            body = self._body(row)
            if body is None or row[0] != expected or row[4][-TAG_BYTES:] != tag or expected < ends.first:
                raise CheckFailed(f"the log was tampered with: event {row[0]} was altered or put in")
            expected, tag = expected - 1, body.previous
        if expected >= ends.first:
            raise CheckFailed(f"the log was tampered with: event {expected} is missing")
        return ends

    def start(self) -> None:
        """Seal the ends of a new, empty log."""
        self._db.put(ENDS, _encode(ChainEnds()))

    def _ends(self) -> ChainEnds:
        if (content := self._db.get(ENDS)) is None:
            raise Unreadable("the log was tampered with: the record of its ends is missing. Restore a backup")
        return msgspec.msgpack.decode(content, type=ChainEnds)

    def _rows(self, filters: dict[str, Any], before: int | None, limit: int | None) -> Iterator[Any]:
        """In pages, so that a long export never keeps the door from writing."""
        sql = f"SELECT * FROM events WHERE {' AND '.join([*filters, 'id < ?'])} ORDER BY id DESC LIMIT ?"
        largest = 2**63 - 1
        before = largest if before is None else max(0, min(before, largest))
        left = largest if limit is None else limit
        while left > 0 and (rows := self._db.run(sql, *filters.values(), before, min(left, PAGE))):
            yield from rows
            before, left = rows[-1][0], left - len(rows)

    def _label(self, number: int | None) -> str | None:
        if number is None:
            return None
        entry = self._roster.numbered(number)
        if entry:
            return entry.person.name
        return f"({'damaged' if number in self._roster.unreadable() else 'removed'} resident {number})"

    def _body(self, row: Any) -> _Body | None:
        try:
            return _decode(self._db.cipher.unseal(row[4], _place(*row[:4])))
        except Unreadable:
            return None

    def _event(self, row: Any, person: str | None) -> LogEntry:
        if body := self._body(row):
            return LogEntry(row[0], row[1], row[2], person, body.reason, body.details)
        return LogEntry(row[0], 0.0, "damaged", None, "this event was altered on disk", {})


def _storable(value: Any) -> Any:
    """A file name or a device's message can hold bytes that are not text. Those are written as escapes."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_storable(str(key)): _storable(item) for key, item in value.items()}
    return [_storable(item) for item in value] if isinstance(value, list | tuple) else value


def _place(number: int, seconds: float, kind: str, person: int | None) -> str:
    return f"event {number} {seconds!r} {kind!r} {person}"
