"""Enrolling, changing and removing residents. Each change and its audit event are one transaction."""

import time
from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from doorward.access import names
from doorward.access.person import Person, Rules, iso, showable
from doorward.access.schedule import Schedule
from doorward.errors import InputError, NameTaken, StoreError
from doorward.identity.gallery import Template
from doorward.media.arrays import Floats, Grey
from doorward.store.biometrics import Biometrics
from doorward.store.bundles import Bundles
from doorward.store.cipher import new_key
from doorward.store.codes import Codes
from doorward.store.database import Database
from doorward.store.gallery import Damaged, Gallery
from doorward.store.learned import Learned
from doorward.store.log import Log
from doorward.store.records import Enrolment
from doorward.store.roster import Roster, RosterEntry
from doorward.store.snapshots import Snapshots
from doorward.store.tries import Tries


class StaleRules(InputError):
    """A resident's rules were changed after the caller had read them."""

    def __init__(self, name: str, seen: Rules, current: Rules) -> None:
        super().__init__(f"the access of {name} was changed meanwhile. Nothing was saved")
        self.seen, self.current = seen, current


class People:
    def __init__(self, database: Database, log: Log, bundles: Bundles) -> None:
        self._db, self._log, self._bundles = database, log, bundles
        self._roster, self._biometrics = Roster(database), Biometrics(database)
        self._learned, self._snapshots = Learned(database), Snapshots(database)
        self._codes = Codes(database, log)

    def find(self, name: str) -> Person | None:
        with self._db.reading():
            entry = self._roster.find(name)
            return self._examined(entry) if entry else None

    def get(self, name: str) -> Person:
        with self._db.reading():
            return self._examined(self._entry(name))

    def all(self) -> list[Person]:
        with self._db.reading():
            return sorted(map(self._examined, self._roster.all()), key=lambda p: names.key(p.name))

    def gallery(self, bundle_id: str) -> Gallery:
        """Everyone, suspended or not: a barred resident is to be recognised and refused."""
        templates, damaged, lessons = [], [], {}
        with self._db.reading():
            entries = self._roster.all()
            if entries and self._bundles.active_id() != bundle_id:
                self._require_embedded(entries, bundle_id)
            for entry in entries:
                if template := self._biometrics.template(entry, bundle_id):
                    templates.append(template)
                    lessons[template.name] = [visit.lesson for visit in self._learned.of(entry, bundle_id)]
                else:
                    name, samples = entry.person.name, self._biometrics.samples(entry)
                    mend = "Run: doorward models mend" if samples else "Enrol them afresh"
                    damaged.append(
                        Damaged(name, f"{name} is kept out: their template is damaged. {mend}", samples)
                    )
            return Gallery(templates, damaged + self.unreadable(), lessons)

    def templates(self, bundle_id: str) -> list[Template]:
        """The sound ones. To decide who may enter, use `gallery`."""
        return self.gallery(bundle_id).templates

    def unreadable(self) -> list[Damaged]:
        """Residents whose own record is damaged. Their names were in it, so they go by their numbers."""
        return [
            Damaged(
                name,
                f"{name} is kept out: their record is damaged. "
                f'Run: doorward people remove "{name}", and enrol them again',
            )
            for name in map(_by_number, self._roster.unreadable())
        ]

    def faults(self) -> list[str]:
        """Authenticate every resident's data, and say whose is damaged."""
        active = self._bundles.active_id()
        damaged = self.gallery(active).damaged if active else self.unreadable()
        faults = {resident.name: resident.fault for resident in damaged}
        for number in [entry.person.id for entry in self._roster.all()]:
            with self._db.reading():
                if (entry := self._roster.numbered(number)) and not self._biometrics.samples(entry):
                    faults.setdefault(entry.person.name, _samples_damaged(entry))
        return list(faults.values())

    def samples(self, name: str) -> tuple[list[Grey], list[Floats]]:
        with self._db.reading():
            entry = self._entry(name)
            if samples := self._biometrics.samples(entry):
                return samples
        raise StoreError(_samples_damaged(entry))

    def add(
        self,
        name: str,
        enrolment: Enrolment,
        *,
        consent: str = "",
        mode: Literal["new", "replace", "add"] = "new",
        schedule: str | None = None,
        expires: datetime | None = None,
        by: str = "cli",
        check: Callable[[list[Template]], None] | None = None,
    ) -> Person:
        """Store an enrolment. New samples never lift a suspension, a schedule or an expiry.

        What was learned from visits is dropped, since it was judged against the earlier enrolment.
        `check` sees everyone else's templates, and may raise. No other enrolment can come between.
        """
        name = names.clean(name)
        consent = consent.encode(errors="backslashreplace").decode()
        with self._db.writing():
            if (active := self._bundles.active_id()) not in (None, enrolment.bundle_id):
                raise InputError(f"the models changed to bundle {active} meanwhile. Enrol {name} again")
            # A damaged record may have held a suspension, so it is never overwritten.
            old = None if self._roster.number_of(name) is None else self._entry(name)
            if old and mode == "new":
                raise NameTaken(f"{old.person.name} is already enrolled")
            if old and mode == "add":
                enrolment = self._joined(old, enrolment)
            if check:
                others = [entry for entry in self._roster.all() if entry != old]
                found = (self._biometrics.template(entry, enrolment.bundle_id) for entry in others)
                check([template for template in found if template])
            person = old.person if old else Person(self._roster.next_id(), name, 0)
            person = replace(
                person,
                enrolled=time.time(),
                consent=consent or person.consent,
                schedule=_normal(schedule) or person.schedule,
                expires=showable(expires.timestamp()) if expires else person.expires,
                faces=len(enrolment.faces),
                voices=len(enrolment.voices),
            )
            entry = RosterEntry(person, new_key())
            self._biometrics.erase(entry)
            self._learned.erase(entry)
            for snapshot in self._snapshots.of(entry):  # opened with the old key, which is still on file
                self._snapshots.save(snapshot, entry)
            self._roster.save(entry)
            self._codes.file_under(person)
            self._biometrics.save_samples(entry, enrolment.portraits, enrolment.clips)
            self._biometrics.save_template(entry, enrolment.bundle_id, enrolment.faces, enrolment.voices)
            done = {"replace": "enrolled afresh", "add": "samples added"}[mode] if old else "enrolled"
            self._audit("enrolled", person, done, by)
        return person

    def remove(self, name: str, by: str = "cli") -> Person:
        with self._db.writing():
            lost = [
                n
                for n in self._roster.unreadable()
                if name == _by_number(n) or n == self._roster.number_of(name)
            ]
            person = Person(lost[0], name, 0, damaged=True) if lost else self._entry(name).person
            self._audit("removed", person, "removed, and their data erased", by)
            self._codes.file_under(person)
            self._roster.erase(person.id)
        return person

    def rename(self, name: str, new_name: str, by: str = "cli") -> Person:
        """Everything else stays, since it is filed under their number: samples, rules, codes and history."""
        new_name = names.clean(new_name)
        with self._db.writing():
            if self._roster.number_of(new_name) not in (None, self._entry(name).person.id):
                raise NameTaken(f"another resident is already named {new_name}")
            # The event has no name in its words, so that a removal leaves none behind.
            person = self._change(name, "renamed", by, name=new_name)
            self._codes.file_under(person)
        return person

    def suspend(self, name: str, by: str = "cli") -> Person:
        return self._change(name, "suspended", by, suspended=True)

    def resume(self, name: str, by: str = "cli") -> Person:
        return self._change(name, "no longer suspended", by, suspended=False)

    def set_schedule(self, name: str, schedule: str | None, by: str = "cli") -> Person:
        schedule = _normal(schedule)
        return self._change(name, f"may enter {schedule or 'at any time'}", by, schedule=schedule)

    def set_expiry(self, name: str, expires: datetime | None, by: str = "cli") -> Person:
        return self._expire(
            name, expires.timestamp() if expires else None, expires.tzinfo if expires else None, by
        )

    def set_rules(
        self, name: str, seen: Rules, wanted: Rules, by: str = "cli", zone: tzinfo | None = None
    ) -> Person:
        """Replace the rules that the caller has `seen`, or raise `StaleRules` if they are no longer those."""
        with self._db.writing():
            person = self.get(name)
            if person.rules != seen:
                raise StaleRules(person.name, seen, person.rules)
            if _normal(wanted.schedule) != person.schedule:
                person = self.set_schedule(name, wanted.schedule, by)
            if wanted.expires != person.expires:
                person = self._expire(name, wanted.expires, zone, by)
        return person

    def clear_prompts(self, name: str, by: str = "cli") -> Person:
        with self._db.writing():
            person = self._change(name, "delay after failed prompts cleared", by, prompts=0, recent_prompts=0)
            Tries(self._db).save(person.id, 0)
        return person

    def recount_prompts(self, name: str, change: Callable[[Person], Person]) -> None:
        """Change the door's own tally, which is not audited."""
        with self._db.writing():
            if entry := self._roster.find(name):
                self._roster.save(replace(entry, person=change(entry.person)))

    def _entry(self, name: str) -> RosterEntry:
        if entry := self._roster.find(name):
            return entry
        if (number := self._roster.number_of(name)) is not None:
            raise StoreError(
                f'the record of {name} is damaged. Run: doorward people remove "{_by_number(number)}", '
                "and enrol them again"
            )
        raise InputError(f"nobody named {name!r} is enrolled. See: doorward people list")

    def _examined(self, entry: RosterEntry) -> Person:
        active = self._bundles.active_id()
        return replace(
            entry.person, damaged=active is not None and not self._biometrics.template(entry, active)
        )

    def _require_embedded(self, entries: list[RosterEntry], bundle_id: str) -> None:
        embedded = self._biometrics.embedded(bundle_id)
        for entry in entries:
            if entry.person.id not in embedded:
                raise StoreError(
                    f"{entry.person.name} has no template for bundle {bundle_id}. "
                    "Make it the active bundle with: doorward models install"
                )

    def _expire(self, name: str, seconds: float | None, zone: tzinfo | None, by: str) -> Person:
        if seconds is None:
            return self._change(name, "access never ends", by, expires=None)
        return self._change(name, f"access ends at {iso(seconds, zone)}", by, expires=showable(seconds))

    def _joined(self, old: RosterEntry, new: Enrolment) -> Enrolment:
        samples, template = self._biometrics.samples(old), self._biometrics.template(old, new.bundle_id)
        if not samples or not template:
            raise InputError(f"the stored data of {old.person.name} is damaged. Enrol them afresh")
        portraits, clips = samples
        return Enrolment(
            new.bundle_id,
            np.concatenate([template.faces, new.faces]),
            np.concatenate([rows for rows in (template.voices, new.voices) if len(rows)] or [new.voices]),
            [*portraits, *new.portraits],
            [*clips, *new.clips],
        )

    def _change(self, name: str, reason: str, by: str, /, **changes: Any) -> Person:
        with self._db.writing():
            entry = self._entry(name)
            entry = replace(entry, person=replace(entry.person, **changes))
            self._roster.save(entry)
            self._audit("access", entry.person, reason, by)
            return self._examined(entry)

    def _audit(self, kind: str, person: Person, reason: str, by: str) -> None:
        self._log.append(kind, person.name, reason, {"by": by})
        self._db.revise()


def _by_number(number: int) -> str:
    return f"resident {number}"


def _samples_damaged(entry: RosterEntry) -> str:
    return f"the stored samples of {entry.person.name} are damaged. Enrol them afresh"


def _normal(schedule: str | None) -> str | None:
    return None if schedule is None else str(Schedule.parse(schedule))
