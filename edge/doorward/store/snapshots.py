"""The table of snapshots. One that concerns a resident is sealed under their own key, and goes with them."""

from collections.abc import Collection
from dataclasses import dataclass

import msgspec

from doorward.media.arrays import Floats, Grey
from doorward.store.cipher import Cipher, Unreadable
from doorward.store.database import Database
from doorward.store.records import pack_optional, unpack_optional
from doorward.store.roster import Roster, RosterEntry

LONGEST_SIDE = 640
JPEG_QUALITY = 75


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A visit's picture, with the vectors that the door can learn from if the owner names the visitor."""

    event: int
    time: float
    jpeg: bytes
    bundle_id: str
    faces: Floats | None
    voices: Floats | None


def as_jpeg(picture: Grey) -> bytes:
    import cv2

    if (scale := LONGEST_SIDE / max(picture.shape)) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)  # type: ignore[assignment]
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


class Snapshots:
    def __init__(self, database: Database) -> None:
        self._db, self._roster = database, Roster(database)

    def save(self, snapshot: Snapshot, resident: RosterEntry | None) -> None:
        row = snapshot.event, snapshot.time, resident.person.id if resident else None
        vectors = pack_optional(snapshot.faces, snapshot.voices)
        content = msgspec.msgpack.encode((snapshot.jpeg, snapshot.bundle_id, vectors))
        sealed = self._cipher(resident).seal(content, _place(*row))
        self._db.run("REPLACE INTO snapshots VALUES (?, ?, ?, ?)", *row, sealed)

    def get(self, event: int) -> Snapshot | None:
        """None also stands for one that is damaged."""
        sql = "SELECT time, person, CAST(record AS BLOB) FROM snapshots WHERE event = ?"
        for time, person, sealed in self._db.run(sql, event):
            resident = None if person is None else self._roster.numbered(person)
            try:
                content = self._cipher(resident).unseal(sealed, _place(event, time, person))
            except Unreadable:
                return None
            jpeg, bundle_id, vectors = msgspec.msgpack.decode(content)
            return Snapshot(event, time, jpeg, bundle_id, *unpack_optional(vectors))
        return None

    def of(self, resident: RosterEntry) -> list[Snapshot]:
        rows = self._db.run("SELECT event FROM snapshots WHERE person = ?", resident.person.id)
        return [snapshot for (event,) in rows if (snapshot := self.get(event))]

    def events(self, newest: int, since: float) -> set[int]:
        """The events of the `newest` so many snapshots, of those that were taken `since` a Unix time."""
        sql = "SELECT event FROM snapshots WHERE time >= ? ORDER BY event DESC LIMIT ?"
        return {event for (event,) in self._db.run(sql, since, newest)}

    def others_than(self, events: Collection[int]) -> list[int]:
        return [event for (event,) in self._db.run("SELECT event FROM snapshots") if event not in events]

    def remove(self, event: int) -> None:
        self._db.run("DELETE FROM snapshots WHERE event = ?", event)

    def _cipher(self, resident: RosterEntry | None) -> Cipher:
        return resident.cipher if resident else self._db.cipher


def _place(event: int, time: float, person: int | None) -> str:
    return f"snapshot {event} {time!r} {person}"
