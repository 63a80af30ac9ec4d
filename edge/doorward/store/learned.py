"""The table of what the door has learned from visits, sealed under each resident's own key."""

from dataclasses import dataclass
from typing import Any

import msgspec

from doorward.identity.learning import VISITS_KEPT, Lesson
from doorward.store.cipher import Unreadable
from doorward.store.database import Database
from doorward.store.records import pack_optional, unpack_optional
from doorward.store.roster import RosterEntry


@dataclass(frozen=True, eq=False)
class LearnedVisit:
    """`event` is the visit's entry in the log. A `confirmed` one was vouched for by the owner."""

    event: int
    time: float
    confirmed: bool
    lesson: Lesson

    @property
    def kind(self) -> str:
        """Of the grants, only one by PIN or card teaches a face without a voice."""
        return "confirmed" if self.confirmed else "silent" if self.lesson.voice is None else "clear"


class Learned:
    def __init__(self, database: Database) -> None:
        self._db = database

    def of(self, entry: RosterEntry, bundle_id: str) -> list[LearnedVisit]:
        """Newest first. A damaged row is passed over, since the enrolment stands without it."""
        rows = self._db.run(
            "SELECT event, CAST(record AS BLOB) FROM learned WHERE person = ? AND bundle = ? ORDER BY 1 DESC",
            entry.person.id,
            bundle_id,
        )
        return [visit for row in rows if (visit := _open(entry, bundle_id, *row))]

    def add(self, entry: RosterEntry, bundle_id: str, visit: LearnedVisit) -> None:
        """Make room among the visits of its own kind, so that easy visits never push out confirmed ones."""
        others = [one for one in self.of(entry, bundle_id) if one.event != visit.event]
        for old in [one for one in others if one.kind == visit.kind][VISITS_KEPT - 1 :]:
            self.remove(old.event)
        vectors = pack_optional(visit.lesson.face, visit.lesson.voice)
        content = msgspec.msgpack.encode((visit.time, visit.confirmed, vectors))
        sealed = entry.cipher.seal(content, _place(entry, bundle_id, visit.event))
        self._db.run(
            "REPLACE INTO learned VALUES (?, ?, ?, ?)", visit.event, entry.person.id, bundle_id, sealed
        )

    def learner(self, event: int) -> int | None:
        """The number of the resident who learned from this event."""
        return self._db.value("SELECT person FROM learned WHERE event = ?", event)

    def remove(self, event: int) -> bool:
        known = self.learner(event) is not None
        self._db.run("DELETE FROM learned WHERE event = ?", event)
        return known

    def erase(self, entry: RosterEntry) -> int:
        count = self._db.value("SELECT count(*) FROM learned WHERE person = ?", entry.person.id)
        self._db.run("DELETE FROM learned WHERE person = ?", entry.person.id)
        return count

    def keep_only(self, first_bundle_id: str, second_bundle_id: str) -> None:
        self._db.run("DELETE FROM learned WHERE bundle NOT IN (?, ?)", first_bundle_id, second_bundle_id)


def _open(entry: RosterEntry, bundle_id: str, event: int, sealed: Any) -> LearnedVisit | None:
    try:
        content = entry.cipher.unseal(sealed, _place(entry, bundle_id, event))
    except Unreadable:
        return None
    time, confirmed, vectors = msgspec.msgpack.decode(content)
    return LearnedVisit(event, time, confirmed, Lesson(*unpack_optional(vectors)))


def _place(entry: RosterEntry, bundle_id: str, event: int) -> str:
    return f"learned {event} {entry.person.id} {bundle_id}"
