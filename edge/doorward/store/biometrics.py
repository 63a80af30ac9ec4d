"""Residents' samples and templates, each sealed under its owner's own key."""

from collections.abc import Sequence

import numpy as np

from doorward.identity.gallery import Template
from doorward.media.arrays import Floats, Grey
from doorward.store.cipher import Unreadable
from doorward.store.database import Database
from doorward.store.records import pack, unpack
from doorward.store.roster import RosterEntry


class Biometrics:
    def __init__(self, database: Database) -> None:
        self._db = database

    def save_samples(self, entry: RosterEntry, portraits: Sequence[Grey], clips: Sequence[Floats]) -> None:
        # As small as 16-bit integers, and as exact for a quiet clip as for a loud one.
        content = pack(portraits, [np.asarray(clip, np.float16) for clip in clips])
        sealed = entry.cipher.seal(content, f"samples {entry.person.id}")
        self._db.run("REPLACE INTO samples VALUES (?, ?)", entry.person.id, sealed)

    def samples(self, entry: RosterEntry) -> tuple[list[Grey], list[Floats]] | None:
        """None if they are damaged."""
        sealed = self._db.value("SELECT CAST(record AS BLOB) FROM samples WHERE person = ?", entry.person.id)
        try:
            portraits, clips = unpack(entry.cipher.unseal(sealed, f"samples {entry.person.id}"))
        except Unreadable:
            return None
        return portraits, [clip.astype(np.float32) for clip in clips]

    def save_template(self, entry: RosterEntry, bundle_id: str, faces: Floats, voices: Floats) -> None:
        content = pack([np.asarray(faces, np.float32), np.asarray(voices, np.float32)])
        sealed = entry.cipher.seal(content, f"template {entry.person.id} {bundle_id}")
        self._db.run("REPLACE INTO templates VALUES (?, ?, ?)", entry.person.id, bundle_id, sealed)

    def template(self, entry: RosterEntry, bundle_id: str) -> Template | None:
        """None if it is missing or damaged."""
        number = entry.person.id
        sealed = self._db.value(
            "SELECT CAST(record AS BLOB) FROM templates WHERE person = ? AND bundle = ?", number, bundle_id
        )
        try:
            [(faces, voices)] = unpack(entry.cipher.unseal(sealed, f"template {number} {bundle_id}"))
        except Unreadable:
            return None
        return Template(entry.person.name, faces, voices)

    def embedded(self, bundle_id: str) -> set[int]:
        """The ids of those who have a template for this bundle, sound or not."""
        return {row[0] for row in self._db.run("SELECT person FROM templates WHERE bundle = ?", bundle_id)}

    def keep_only(self, first_bundle_id: str, second_bundle_id: str) -> None:
        self._db.run("DELETE FROM templates WHERE bundle NOT IN (?, ?)", first_bundle_id, second_bundle_id)

    def erase(self, entry: RosterEntry) -> None:
        self._db.run("DELETE FROM samples WHERE person = ?", entry.person.id)
        self._db.run("DELETE FROM templates WHERE person = ?", entry.person.id)
