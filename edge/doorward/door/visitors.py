"""Who is in view: each tracked face, the resident it resembles, and how that resident's visit has gone."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from doorward.door.sighting import Sighting
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.matcher import Matcher
from doorward.identity.reasons import Reason
from doorward.media.arrays import Floats, Grey
from doorward.media.captured import Frame
from doorward.vision.advice import Advice
from doorward.vision.track import FaceTracker, Track

LOOK_SECONDS = 0.25
LOOKS_TO_CLAIM = 3
"""Half a second of good views: someone who walks past is not prompted."""
LOOKS_TO_STRANGER = 6
AWAY_SECONDS = 3.0


@dataclass(eq=False)
class TrackedVisitor:
    track: Track
    vectors: deque[Floats] = field(default_factory=lambda: deque(maxlen=LOOKS_TO_CLAIM))
    """The latest good views."""
    latest: Floats | None = None
    looked: float = -math.inf
    advice: Advice | None = None
    claim: str | None = None
    was: str | None = None
    """The last claim, kept while the face is turned away."""
    poor_looks: int = 0
    unknown_looks: int = 0
    told: set[str] = field(default_factory=set)
    picture: Grey | None = None
    """The frame of the latest look."""

    @property
    def is_stranger(self) -> bool:
        return self.unknown_looks >= LOOKS_TO_STRANGER

    def sighting(self) -> Sighting:
        return Sighting(self.picture, np.stack(self.vectors) if self.vectors else None)


@dataclass
class Presence:
    """A resident's time in view. It outlasts a track, so that a lost frame doesn't start a new visit."""

    seen: float
    prompts: int = 0
    over: bool = False
    refusal: Reason | None = None


class VisitorTracker:
    def __init__(self, models: LoadedModels) -> None:
        self._models = models
        self._tracker = FaceTracker(models.finder)
        self.present: list[TrackedVisitor] = []
        self.presences: dict[str, Presence] = {}

    def see(self, frame: Frame, matcher: Matcher, only: TrackedVisitor | None) -> list[TrackedVisitor]:
        """Follow all the faces. Gives those that were looked at afresh, nearest first."""
        known = {visitor.track: visitor for visitor in self.present}
        self.present = [
            known.get(track) or TrackedVisitor(track) for track in self._tracker.see(frame.grey, frame.time)
        ]
        looked = [
            visitor
            for visitor in self.present
            if only in (None, visitor)
            and visitor.track.seen == frame.time
            and frame.time - visitor.looked >= LOOK_SECONDS
        ]
        for visitor in looked:
            self._look(visitor, frame, matcher, challenged=visitor is only)
        for visitor in self.present:
            if visitor.was is not None:
                self.presences.setdefault(visitor.was, Presence(frame.time)).seen = frame.time
        self.presences = {
            name: presence
            for name, presence in self.presences.items()
            if frame.time - presence.seen < AWAY_SECONDS
        }
        return sorted(looked, key=lambda visitor: -visitor.track.face.eye_distance)

    def _look(self, visitor: TrackedVisitor, frame: Frame, matcher: Matcher, challenged: bool) -> None:
        visitor.looked, visitor.claim, visitor.picture = frame.time, None, frame.grey
        visitor.advice = self._models.advice(frame.grey, visitor.track.face)
        visitor.poor_looks = visitor.poor_looks + 1 if visitor.advice else 0
        if visitor.advice and not challenged:
            visitor.vectors.clear()
            return
        visitor.latest = self._models.encoder.embed(frame.grey, visitor.track.face)
        if challenged:
            return
        visitor.vectors.append(visitor.latest)
        if len(visitor.vectors) == LOOKS_TO_CLAIM:
            visitor.claim = matcher.claim(np.stack(visitor.vectors))
            visitor.was = visitor.claim or visitor.was
            visitor.unknown_looks = 0 if visitor.claim else visitor.unknown_looks + 1
