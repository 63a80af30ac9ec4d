"""One PIN or card, and the live face that must come with it. Time comes in with the frames."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import msgspec
import numpy as np

from doorward.access.credentials import Credential, CredentialKind
from doorward.door import reports
from doorward.door.events import Event, EventKind, Report
from doorward.door.orders import GRANT_SECONDS, LateOrder
from doorward.door.phrases import PHRASES
from doorward.door.ports import AccessPolicy, Announcer
from doorward.door.sighting import Sighting
from doorward.door.visitors import LOOKS_TO_CLAIM, TrackedVisitor
from doorward.identity.decision import decide
from doorward.identity.evidence import Evidence, LivenessEvidence, View
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.reasons import Reason
from doorward.media.arrays import Floats
from doorward.media.captured import Frame

FACE_SECONDS = 10.0
"""From the last key, or the card, to a sign of life."""


class CredentialPolicy(Protocol):
    def card_holder(self, credential: Credential) -> str | None: ...

    def has(self, name: str, kind: CredentialKind) -> bool: ...

    def holds(self, name: str, credential: Credential) -> bool: ...

    def take_try(self, name: str) -> float:
        """Count a try against this resident and give 0, or else give the seconds until they have one."""

    def refund_try(self, name: str) -> None: ...


@dataclass(frozen=True)
class DoorPorts:
    """All that a check may use. `admit(name, deadline)` releases the lock, or raises LateOrder."""

    models: LoadedModels
    policy: AccessPolicy
    credentials: CredentialPolicy
    announcer: Announcer
    admit: Callable[[str, float], bool]
    report: Report


@dataclass(eq=False)
class _Watch:
    name: str
    visitor: TrackedVisitor
    since: float
    earlier: Floats
    views: list[View] = field(default_factory=list)


class CredentialCheck:
    """It decides once, and compares the PIN only then: no timing tells a photo's holder if it was right."""

    def __init__(self, credential: Credential, entered: float, door: DoorPorts) -> None:
        self.credential, self._door = credential, door
        self.over = False
        self.admitted: str | None = None
        self._deadline = entered + FACE_SECONDS
        self._holder: str | None = None
        self._watch: _Watch | None = None
        self._begun = False

    def step(
        self, now: float, frame: Frame | None, present: list[TrackedVisitor], looked: list[TrackedVisitor]
    ) -> None:
        if not self._begun:
            self._begun, self._holder = True, self._door.credentials.card_holder(self.credential)
            self._advise("blink")
        if self._watch and self._watch.visitor not in present:
            self._watch = None
        late = now > self._deadline
        if frame is not None and not late:
            self._watch = self._watch or self._choose(present, frame.time)
        if watch := self._watch:
            if frame is not None and watch.visitor.track.seen == frame.time:
                self._see(watch, frame, watch.visitor in looked)
            if late or (watch.visitor in looked and len(watch.views) >= LOOKS_TO_CLAIM):
                verdict = self._door.models.liveness.silent_verdict(watch.since, watch.visitor.track.seen)
                if late or not verdict.pending:
                    self._conclude(watch, LivenessEvidence.of(verdict))
        elif late:
            if self._holder:  # so that whoever finds a card can't try face after face
                self._door.credentials.take_try(self._holder)
            sighting = present[0].sighting() if present else None
            self._deny(reports.refused(Reason.NO_FACE_WITH_CREDENTIAL, self._holder, sighting))

    def abandon(self, why: Reason | str) -> None:
        """`why` is a reason, or the words of a fault."""
        if not self.over:
            reason = why if isinstance(why, Reason) else Reason.INTERRUPTED
            event = reports.refused(reason, self._watch.name if self._watch else self._holder)
            self._deny(event if reason is why else replace(event, reason=why))

    def _choose(self, present: list[TrackedVisitor], now: float) -> _Watch | None:
        """The card's holder, or else the nearest resident who has such a credential."""
        claims = [
            (visitor.claim, visitor)
            for visitor in present
            if visitor.claim and visitor.vectors and self._holder in (None, visitor.claim)
        ]
        if not claims:
            return None
        has, kind = self._door.credentials.has, self.credential.kind
        name, visitor = max(claims, key=lambda claim: (has(claim[0], kind), claim[1].track.face.eye_distance))
        self._door.models.liveness.reset()
        return _Watch(name, visitor, now, np.stack(visitor.vectors))

    def _see(self, watch: _Watch, frame: Frame, looked: bool) -> None:
        """Poor views are embedded too, so that another face can't do the blinking while it is blurred."""
        models, visitor = self._door.models, watch.visitor
        models.liveness.add(frame.grey, visitor.track.face, frame.time)
        if looked:
            vector = None if visitor.advice else visitor.latest
            if vector is None:
                vector = models.encoder.embed(frame.grey, visitor.track.face)
            watch.views.append(View(vector, visitor.advice))

    def _conclude(self, watch: _Watch, liveness: LivenessEvidence) -> None:
        door, name, picture = self._door, watch.name, watch.visitor.picture
        if wait := door.credentials.take_try(name):
            event = reports.refused(Reason.TOO_MANY_CREDENTIALS, name, Sighting(picture), math.ceil(wait))
            self._deny(event, "wait")
            return
        right = door.credentials.holds(name, self.credential)
        evidence = Evidence(
            watch.views, liveness=liveness, credential=right, claim=name, earlier=watch.earlier
        )
        verdict = decide(evidence, door.policy.matcher, door.policy.barred)
        sighting = Sighting(picture, verdict.faces if liveness.live else None, by_code=True)
        if not verdict.granted:
            self._deny(reports.decided(verdict, name, sighting=sighting))
            return
        try:
            released = door.admit(name, min(watch.visitor.track.seen, self._deadline) + GRANT_SECONDS)
        except LateOrder:
            late = replace(verdict, reason=Reason.LATE_DECISION)
            self._deny(reports.decided(late, name, sighting=sighting))
        else:
            self.admitted = name
            self._end(reports.decided(verdict, name, not released, sighting))
            if released:
                door.announcer.say(["welcome"])
            door.policy.admitted(name)
        door.credentials.refund_try(name)

    def _deny(self, event: Event, phrase: str = "sorry") -> None:
        """The visitor is never told which check failed. The log is."""
        self._end(event)
        self._advise(phrase)

    def _end(self, event: Event) -> None:
        self.over = True
        details = msgspec.structs.replace(event.details, method=self.credential.kind.value)
        self._door.report(replace(event, details=details))

    def _advise(self, phrase: str) -> None:
        self._door.announcer.say([phrase])
        self._door.report(Event(EventKind.ADVICE, PHRASES[phrase]))
