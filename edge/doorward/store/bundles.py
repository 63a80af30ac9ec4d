"""The active bundle and the one before it.

They are kept in the store, beside the templates that they made. So one transaction switches both, a backup
holds both, and the door has models that work until the ones of a new release have passed their self-test.
"""

import json
from collections.abc import Callable
from typing import Any

import msgspec

from doorward.errors import BundleError, CheckFailed
from doorward.identity.gallery import Template
from doorward.media.arrays import Floats, Grey
from doorward.models import bundle as bundles
from doorward.models.bundle import Bundle
from doorward.store.biometrics import Biometrics
from doorward.store.database import Database
from doorward.store.learned import Learned
from doorward.store.log import Log
from doorward.store.roster import Roster, RosterEntry

SLOTS = "bundle slots"
FOLLOWING = "bundles that follow releases"
FIRST_SHIPPED = "d0d5a74c2f1d0fb8"
"""The key of the first release's bundle. That release kept no record of where a bundle came from."""

Embed = Callable[[str, list[Grey], list[Floats]], Template]


class BundleSlot(msgspec.Struct, frozen=True):
    """`key` covers the whole manifest; `id` only what templates depend on."""

    key: str
    id: str


class _Content(msgspec.Struct):
    manifest: str
    files: dict[str, bytes]


class Overtaken(CheckFailed):
    """Another command switched bundles first."""


def key_of(bundle: Bundle) -> str:
    return bundles.digest(json.dumps(bundle.manifest, sort_keys=True).encode())[:16]


class Bundles:
    def __init__(self, database: Database, log: Log) -> None:
        self._db, self._log = database, log
        self._roster, self._biometrics = Roster(database), Biometrics(database)

    def slots(self) -> list[BundleSlot]:
        """The active bundle, if there is one yet, and then the one before it."""
        content = self._db.get(SLOTS)
        return msgspec.msgpack.decode(content, type=list[BundleSlot]) if content else []

    def active(self) -> str | None:
        return next((slot.key for slot in self.slots()), None)

    def active_id(self) -> str | None:
        return next((slot.id for slot in self.slots()), None)

    def follows_releases(self) -> bool:
        """Whether the active bundle is there because a release shipped it, and not by the owner's choice."""
        return self.active() in self.following()

    def behind(self, shipped: Bundle) -> bool:
        """Whether this home should move to the bundle that the running release ships."""
        return self.follows_releases() and self.active() != key_of(shipped)

    def open(self, slot: BundleSlot, threads: int = 1) -> Bundle:
        sealed = self._db.value("SELECT record FROM bundles WHERE key = ?", slot.key)
        self._db.run("PRAGMA shrink_memory")  # the page cache is full of a record that is read once
        content = msgspec.msgpack.decode(self._db.cipher.unseal(sealed, f"bundle {slot.key}"), type=_Content)
        manifest: dict[str, Any] = json.loads(content.manifest)
        if manifest["format"] != bundles.FORMAT:
            raise BundleError(
                f"bundle {slot.id} has format {manifest['format']}; this doorward reads format "
                f"{bundles.FORMAT}. Move to the bundle that it ships with: doorward models install"
            )
        return Bundle(self._db.path, manifest, content.files, threads)

    def adopt(self, bundle: Bundle, *, shipped: bool = False) -> None:
        """Give a new store its first bundle."""
        with self._db.writing():
            if not self.slots():
                self._activate(bundle, shipped)

    def switch(
        self,
        bundle: Bundle,
        embed: Embed,
        *,
        reason: str,
        by: str,
        shipped: bool | None = None,
        replacing: str | None = None,
    ) -> int:
        """Embed everyone without a sound template for `bundle`, then make it active. Returns how many.

        Embedding is slow, so it runs while the door and enrolments go on. Whoever was enrolled meanwhile is
        caught by another round.

        `shipped` says whether a later release's bundle may take this one's place; None leaves that as it
        was. With `replacing`, it raises `Overtaken` unless that is still the active bundle's key.
        """
        made: dict[bytes, Template] = {}  # by each person's key, which changes with their samples
        lost: set[bytes] = set()
        while True:
            with self._db.writing():
                if replacing not in (None, self.active()):
                    raise Overtaken("the models were changed meanwhile")
                lacking = [
                    entry
                    for entry in self._roster.all()
                    if entry.key not in lost and not self._biometrics.template(entry, bundle.id)
                ]
                if all(entry.key in made for entry in lacking):
                    for entry in lacking:
                        template = made[entry.key]
                        self._biometrics.save_template(entry, bundle.id, template.faces, template.voices)
                    self._activate(bundle, shipped)
                    self._log.append("models", None, reason, {"bundle": bundle.id, "by": by})
                    self._db.revise()
                    return len(lacking)
            for entry in lacking:
                with self._db.reading():
                    current = self._roster.numbered(entry.person.id)
                    if entry.key in made or not current or current.key != entry.key:
                        continue
                    samples = self._biometrics.samples(entry)
                if samples:
                    made[entry.key] = embed(entry.person.name, *samples)
                else:
                    self._require_out(entry)
                    lost.add(entry.key)

    def _require_out(self, entry: RosterEntry) -> None:
        """Someone whose samples are damaged is left behind only if they are out already."""
        if self._biometrics.template(entry, self.active_id() or ""):
            raise CheckFailed(
                f"the stored samples of {entry.person.name} are damaged, so new models would lock them out. "
                "Nothing was changed. Enrol them afresh first"
            )

    def following(self) -> list[str]:
        """The keys of the stored bundles that an update may replace."""
        content = self._db.get(FOLLOWING)
        return [FIRST_SHIPPED] if content is None else msgspec.msgpack.decode(content, type=list[str])

    def _activate(self, bundle: Bundle, shipped: bool | None) -> None:
        new = BundleSlot(key_of(bundle), bundle.id)
        slots = [new, *(slot for slot in self.slots() if slot.key != new.key)][:2]
        content = msgspec.msgpack.encode(_Content(json.dumps(bundle.manifest), bundle.files))
        sealed = self._db.cipher.seal(content, f"bundle {new.key}")
        self._db.run("DELETE FROM bundles WHERE key NOT IN (?, ?)", slots[0].key, slots[-1].key)
        self._db.run("REPLACE INTO bundles VALUES (?, ?)", new.key, sealed)
        if len(slots) == 2:
            self._biometrics.keep_only(slots[0].id, slots[1].id)
            Learned(self._db).keep_only(slots[0].id, slots[1].id)
        following = set(self.following())
        if shipped is not None:
            following = following | {new.key} if shipped else following - {new.key}
        self._db.put(FOLLOWING, msgspec.msgpack.encode([s.key for s in slots if s.key in following]))
        self._db.put(SLOTS, msgspec.msgpack.encode(slots))
