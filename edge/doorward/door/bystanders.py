"""Those at the door who get no prompt: strangers, faces too poor to judge, and people with no face found."""

import math
from collections.abc import Callable, Sequence

from doorward.door.events import DecisionDetails, Event, EventKind, Report
from doorward.door.hints import PHRASE_KEYS
from doorward.door.sighting import Sighting
from doorward.door.visitors import AWAY_SECONDS, TrackedVisitor
from doorward.door.wording import words
from doorward.media.captured import Frame
from doorward.vision.advice import Advice
from doorward.vision.occupancy import Occupancy

LOOKS_TO_ADVISE = 5
LOOKS_TO_UNJUDGED = 16
STRANGER_SECONDS, UNJUDGED_SECONDS = 10.0, 30.0
"""The least time between two such events, so that a busy street doesn't fill the log."""
SOMEONE, SOMEONE_NEAR = 0.04, 0.12
"""The shares of the picture that a figure fills to be reported, and to be spoken to."""
FACELESS_ADVICE_SECONDS = 300.0
"""The least time between words to a figure without a face, who may be sweeping the step."""


class Bystanders:
    """`advise(phrase, shown)` speaks a phrase. `shown`, if given, is displayed in place of its text."""

    def __init__(self, report: Report, advise: Callable[[str, str | None], None]) -> None:
        self._report, self._advise = report, advise
        self._occupancy = Occupancy()
        self._accounted_for = False  # whoever is there now has been judged, or reported
        self._occupied_at = self._stranger_at = self._unjudged_at = self._advised_at = -math.inf

    def greet(self, visitor: TrackedVisitor, now: float) -> None:
        """Deal with a fresh look at a face that resembles no resident."""
        if visitor.advice and visitor.poor_looks >= LOOKS_TO_ADVISE and visitor.standing:
            if (phrase := PHRASE_KEYS[visitor.advice]) not in visitor.told:
                visitor.told.add(phrase)
                self._advise(phrase, words(visitor.advice))
        elif visitor.is_stranger and not visitor.reported and now - self._stranger_at >= STRANGER_SECONDS:
            visitor.reported, self._stranger_at = True, now
            sighting = visitor.sighting()
            self._report(Event(EventKind.STRANGER, "an unknown face is at the door", sighting=sighting))

    def watch(self, frame: Frame, present: Sequence[TrackedVisitor], may_speak: bool) -> None:
        """Leave one event for someone who stands there and is never judged."""
        scene, now = self._occupancy, frame.time
        scene.see(frame.grey, now)
        if present or scene.differs >= SOMEONE:
            self._occupied_at = now
        self._accounted_for &= now - self._occupied_at < AWAY_SECONDS
        self._accounted_for |= any(visitor.was or visitor.is_stranger for visitor in present)
        if self._accounted_for or now - self._unjudged_at < UNJUDGED_SECONDS:
            return
        poor = [each.advice for each in present if each.advice and each.poor_looks >= LOOKS_TO_UNJUDGED]
        if poor:
            self._unjudged(frame, poor[0], f"someone stood at the door, but {words(poor[0])}")
        elif scene.share >= SOMEONE and not present:
            advice = Advice.TOO_DARK if scene.dark else Advice.OUT_OF_VIEW
            cause = "it is too dark" if scene.dark else "it may be covered, turned away or too far off"
            self._unjudged(frame, advice, f"someone stood at the door, but no face was found: {cause}")
            if (
                may_speak
                and scene.share >= SOMEONE_NEAR
                and now - self._advised_at >= FACELESS_ADVICE_SECONDS
            ):
                self._advised_at = now
                self._advise(PHRASE_KEYS[advice], None)

    def _unjudged(self, frame: Frame, advice: Advice, sentence: str) -> None:
        self._accounted_for, self._unjudged_at = True, frame.time
        details, sighting = DecisionDetails(advice=advice), Sighting(frame.grey)
        self._report(Event(EventKind.UNJUDGED, sentence, details=details, sighting=sighting))
