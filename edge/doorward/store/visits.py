"""What is kept of a visit beside its entry in the log, and what the owner says about it afterwards."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from doorward.door.sighting import Sighting
from doorward.errors import InputError
from doorward.identity.learning import Lesson, clear_lesson, confirmed_lesson
from doorward.identity.matcher import Matcher
from doorward.store.core import Store
from doorward.store.home import Home
from doorward.store.learned import Learned, LearnedVisit
from doorward.store.log import LogEntry
from doorward.store.roster import Roster, RosterEntry
from doorward.store.snapshots import Snapshot, Snapshots, as_jpeg

PICTURED = ("denied", "stranger", "unjudged", "bell")
VERDICT = "named"
"""The log's kind for what the owner said about a visit."""
DAY_SECONDS = 86_400


@dataclass(frozen=True)
class VisitNote:
    picture: bool = False
    named: str | None = None
    """Who the owner said it was."""
    disowned: bool = False
    """Whether the owner said that it was not the resident whom the door took it for."""
    learned: str | None = None
    """The resident whose template learned from it."""


class Visits:
    """An `event` is the id of a log entry. Settings are read at each call, so a change applies at once."""

    def __init__(self, home: Home, store: Store) -> None:
        self._home, self._store, self._db = home, store, store.database
        self._roster, self._learned, self._snapshots = (
            Roster(self._db),
            Learned(self._db),
            Snapshots(self._db),
        )

    def record(self, entry: LogEntry, sighting: Sighting | None) -> None:
        """Learn from a grant, or keep the picture of a refusal, as far as the settings ask for it."""
        if sighting is None:
            return
        try:
            settings = self._home.settings()
        except InputError:  # while the file has a mistake in it, nobody can tell what the owner wants kept
            return
        if entry.kind == "granted" and entry.person and settings.door.learn:
            if sighting.by_code or settings.door.learn_unconfirmed:
                self._learn_from_grant(entry, entry.person, sighting)
        elif entry.kind in PICTURED and sighting.picture is not None and settings.snapshots.enabled:
            vectors = sighting.bundle_id, sighting.faces, sighting.voices
            snapshot = Snapshot(entry.id, entry.time, as_jpeg(sighting.picture), *vectors)
            with self._db.writing():
                resident = self._roster.find(entry.person) if entry.person else None
                if resident or not entry.person:  # or else they were removed meanwhile
                    self._snapshots.save(snapshot, resident)
                self.prune()

    def prune(self) -> None:
        """Erase the snapshots that are too old or too many, and all of them while snapshots are off."""
        if self._snapshots.others_than(self._shown()):
            with self._db.writing():
                for event in self._snapshots.others_than(self._shown()):
                    self._snapshots.remove(event)

    def picture(self, event: int) -> bytes | None:
        """The event's snapshot, as a JPEG."""
        snapshot = self._snapshot(event)
        return snapshot.jpeg if snapshot else None

    def notes(self, events: Iterable[int]) -> dict[int, VisitNote]:
        """A note for each of these events that has a picture, a verdict or a lesson."""
        with self._db.reading():
            shown = self._shown()
            verdicts = {v.details["event"]: v for v in self._store.log.query(VERDICT, limit=None)[::-1]}
            found = {}
            for event in events:
                verdict, learner = verdicts.get(event), self._learner(event)
                found[event] = VisitNote(
                    picture=event in shown,
                    named=verdict.person if verdict and verdict.details["confirmed"] else None,
                    disowned=verdict is not None and not verdict.details["confirmed"],
                    learned=learner.person.name if learner else None,
                )
        return {event: note for event, note in found.items() if note != VisitNote()}

    def confirm(self, event: int, name: str, by: str = "cli") -> str:
        """Record that the visitor in a snapshot was this resident. Says what came of it."""
        name = self._store.people.get(name).name
        if not (snapshot := self._snapshot(event)):
            raise InputError(f"event {event} has no picture, so nobody can say who it was")
        lesson, why_not = None, "learning is turned off"
        if self._home.settings().door.learn:
            if enrolled := self._enrolled(snapshot.bundle_id):
                lesson = confirmed_lesson(enrolled, name, snapshot.faces, snapshot.voices)
                why_not = "the face is too unlike their enrolment. If it was them, add new samples"
            else:
                why_not = "the models have changed since"
            if snapshot.faces is None:
                why_not = "the door had no usable view of a live face"
        with self._db.writing():
            self._store.people.get(name)  # raises if they were removed meanwhile
            self._snapshots.save(snapshot, self._roster.find(name))
            self._learned.remove(event)
            if lesson:
                self._keep(name, snapshot.bundle_id, LearnedVisit(event, snapshot.time, True, lesson))
            self._verdict(event, name, True, by)
        if not lesson:
            return f"Noted that it was {name}. Nothing was learned, since {why_not}."
        return (
            f"The door has learned {name}'s {'face' if lesson.voice is None else 'face and voice'} from it."
        )

    def disown(self, event: int, by: str = "cli") -> str:
        """Record that a visitor was not whom the door or the owner took them for, and unlearn the visit."""
        with self._db.writing():
            found = self._store.log.query(before=event + 1, limit=1)
            logged = found[0].person if found and found[0].id == event else None
            note = self.notes([event] if 0 < event < 2**63 else []).get(event, VisitNote())
            if not (name := note.learned or note.named or logged):
                raise InputError(f"event {event} was not taken for any resident")
            unlearned = self._learned.remove(event)
            self._verdict(event, name, False, by)
        undone = (
            "What the door learned from it is undone" if unlearned else "Nothing had been learned from it"
        )
        return f"Noted that it was not {name}. {undone}."

    def learned(self, name: str) -> list[LearnedVisit]:
        """The visits that count in this resident's template for the active bundle, newest first."""
        with self._db.reading():
            resident = self._roster.find(self._store.people.get(name).name)
            return self._learned.of(resident, self._store.bundles.active_id() or "") if resident else []

    def forget(self, name: str, by: str = "cli") -> int:
        """Go back to this resident's enrolment alone. Returns how many visits were unlearned."""
        with self._db.writing():
            resident = self._roster.find(self._store.people.get(name).name)
            count = self._learned.erase(resident) if resident else 0
            self._store.log.append("access", name, "all that was learned from visits is undone", {"by": by})
            self._db.revise()
        return count

    def _learn_from_grant(self, entry: LogEntry, name: str, sighting: Sighting) -> None:
        if sighting.faces is None or not (enrolled := self._enrolled(sighting.bundle_id)):
            return
        lesson: Lesson | None = None
        if sighting.by_code:
            lesson = confirmed_lesson(enrolled, name, sighting.faces, sighting.voices)
        elif sighting.voices is not None:
            lesson = clear_lesson(enrolled, name, sighting.faces, sighting.voices)
        if lesson:
            self._keep(name, sighting.bundle_id, LearnedVisit(entry.id, entry.time, False, lesson))

    def _keep(self, name: str, bundle_id: str, visit: LearnedVisit) -> None:
        with self._db.writing():
            if (resident := self._roster.find(name)) and bundle_id == self._store.bundles.active_id():
                self._learned.add(resident, bundle_id, visit)
                self._db.revise()

    def _enrolled(self, bundle_id: str) -> Matcher | None:
        """A matcher for the enrolments alone, or None if that bundle is no longer the active one."""
        from doorward.store.matching import enrolment_matcher

        with self._db.reading():
            slots = self._store.bundles.slots()
            if not slots or slots[0].id != bundle_id:
                return None
            bundle, gallery = self._store.bundles.open(slots[0]), self._store.people.gallery(bundle_id)
        return enrolment_matcher(bundle, gallery, self._home.settings().door)

    def _verdict(self, event: int, name: str, confirmed: bool, by: str) -> None:
        reason = f"the owner said that event {event} was {'them' if confirmed else 'not them'}"
        self._store.log.append(VERDICT, name, reason, {"event": event, "confirmed": confirmed, "by": by})
        self._db.revise()

    def _learner(self, event: int) -> RosterEntry | None:
        number = self._learned.learner(event)
        return None if number is None else self._roster.numbered(number)

    def _snapshot(self, event: int) -> Snapshot | None:
        with self._db.reading():
            return self._snapshots.get(event) if event in self._shown() else None

    def _shown(self) -> set[int]:
        """The events whose snapshots are within the owner's limits now."""
        limits = self._home.settings().snapshots
        if not limits.enabled:
            return set()
        return self._snapshots.events(limits.keep, time.time() - limits.days * DAY_SECONDS)
