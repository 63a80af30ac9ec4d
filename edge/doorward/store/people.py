"""Enrolling, changing and removing residents. Each change and its audit event are one transaction."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from doorward import names
from doorward.arrays import Floats, Grey
from doorward.door.schedule import Schedule
from doorward.errors import InputError
from doorward.identity.gallery import Template
from doorward.store.biometrics import Biometrics
from doorward.store.bundles import Bundles
from doorward.store.cipher import new_key
from doorward.store.database import Database
from doorward.store.log import Log
from doorward.store.records import Enrolment, Person, iso
from doorward.store.roster import Entry, Roster


class People:
    def __init__(self, database: Database, log: Log, bundles: Bundles) -> None:
        self._db, self._log, self._bundles = database, log, bundles
        self._roster, self._biometrics = Roster(database), Biometrics(database)

    def find(self, name: str) -> Person | None:
        entry = self._roster.find(name)
        return entry.person if entry else None

    def get(self, name: str) -> Person:
        return self._entry(name).person

    def all(self) -> list[Person]:
        return sorted((entry.person for entry in self._roster.all()), key=lambda p: names.key(p.name))

    def templates(self, bundle_id: str) -> list[Template]:
        """Everyone's, suspended or not: a barred resident is to be recognised and refused."""
        with self._db.reading():
            return self._biometrics.templates(self._roster.all(), bundle_id)

    def samples(self, name: str) -> tuple[list[Grey], list[Floats]]:
        with self._db.reading():
            return self._biometrics.samples(self._entry(name))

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

        `check` sees everyone else's templates, and may raise. No other enrolment can come between.
        """
        name = names.clean(name)
        with self._db.writing():
            if (active := self._bundles.active_id()) not in (None, enrolment.bundle_id):
                raise InputError(f"the models changed to bundle {active} meanwhile. Enrol {name} again")
            old = self._roster.find(name)
            if old and mode == "new":
                raise InputError(f"{old.person.name} is already enrolled. Use --add or --replace")
            if check:
                others = [entry for entry in self._roster.all() if entry != old]
                check(self._biometrics.templates(others, enrolment.bundle_id))
            if old and mode == "add":
                enrolment = self._joined(old, enrolment)
            person = old.person if old else Person(self._roster.next_id(), name, 0)
            person = replace(
                person,
                enrolled=time.time(),
                consent=consent or person.consent,
                schedule=_normal(schedule) or person.schedule,
                expires=expires.timestamp() if expires else person.expires,
                faces=len(enrolment.faces),
                voices=len(enrolment.voices),
            )
            entry = Entry(person, new_key())
            self._biometrics.erase(entry)
            self._roster.save(entry)
            self._biometrics.save_samples(entry, enrolment.portraits, enrolment.clips)
            self._biometrics.save_template(entry, enrolment.bundle_id, enrolment.faces, enrolment.voices)
            done = {"replace": "enrolled afresh", "add": "samples added"}[mode] if old else "enrolled"
            self._audit("enrolled", person, done, by)
        return person

    def remove(self, name: str, by: str = "cli") -> Person:
        with self._db.writing():
            entry = self._entry(name)
            self._audit("removed", entry.person, "removed, and their data erased", by)
            self._biometrics.erase(entry)
            self._roster.erase(entry.person.id)
        return entry.person

    def suspend(self, name: str, by: str = "cli") -> Person:
        return self._change(name, "suspended", by, suspended=True)

    def resume(self, name: str, by: str = "cli") -> Person:
        return self._change(name, "no longer suspended", by, suspended=False)

    def set_schedule(self, name: str, schedule: str | None, by: str = "cli") -> Person:
        schedule = _normal(schedule)
        return self._change(name, f"may enter {schedule or 'at any time'}", by, schedule=schedule)

    def set_expiry(self, name: str, expires: datetime | None, by: str = "cli") -> Person:
        if expires is None:
            return self._change(name, "access never ends", by, expires=None)
        seconds = expires.timestamp()
        return self._change(name, f"access ends at {iso(seconds, expires.tzinfo)}", by, expires=seconds)

    def clear_prompts(self, name: str, by: str = "cli") -> Person:
        return self._change(name, "delay after failed prompts cleared", by, prompts=0)

    def count_prompts(self, name: str, more: int | None) -> None:
        """The door's own tally, which is not audited: add to it, or with None start again."""
        with self._db.writing():
            if entry := self._roster.find(name):
                prompts = 0 if more is None else entry.person.prompts + more
                self._roster.save(replace(entry, person=replace(entry.person, prompts=prompts)))

    def _entry(self, name: str) -> Entry:
        if entry := self._roster.find(name):
            return entry
        raise InputError(f"nobody named {name!r} is enrolled. See: doorward people list")

    def _joined(self, old: Entry, new: Enrolment) -> Enrolment:
        portraits, clips = self._biometrics.samples(old)
        [template] = self._biometrics.templates([old], new.bundle_id)
        return Enrolment(
            new.bundle_id,
            np.concatenate([template.faces, new.faces]),
            np.concatenate([template.voices, new.voices]),
            [*portraits, *new.portraits],
            [*clips, *new.clips],
        )

    def _change(self, name: str, reason: str, by: str, **changes: Any) -> Person:
        with self._db.writing():
            entry = self._entry(name)
            person = replace(entry.person, **changes)
            self._roster.save(replace(entry, person=person))
            self._audit("access", person, reason, by)
        return person

    def _audit(self, kind: str, person: Person, reason: str, by: str) -> None:
        self._log.append(kind, person.name, reason, {"by": by})
        self._db.revise()


def _normal(schedule: str | None) -> str | None:
    return None if schedule is None else str(Schedule.parse(schedule))
