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
FIRST_LOOK_SECONDS = 0.125
"""A good face is looked at this often until there are enough views for a claim."""
LOOKS_TO_CLAIM = 3
WALKING_SPEED = 2.0
"""In eye distances a second across the picture, which is about 13 cm/s. Nobody faster is prompted."""
STANDING_SECONDS = 0.2
LOOKS_TO_STRANGER = 6
AWAY_SECONDS = 3.0
NEARER = 1.25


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
    reported: bool = False
    centre: tuple[float, float] | None = None
    """Where the face was at the latest look."""
    standing: bool = False
    facing_since: float = math.inf
    """Since when the face has been good to judge, and has not been crossing the picture."""
    picture: Grey | None = None
    """The frame of the latest look."""

    @property
    def is_stranger(self) -> bool:
        return self.unknown_looks >= LOOKS_TO_STRANGER

    @property
    def look_seconds(self) -> float:
        return FIRST_LOOK_SECONDS if len(self.vectors) < LOOKS_TO_CLAIM and not self.advice else LOOK_SECONDS

    def has_faced_the_door(self, seconds: float) -> bool:
        return self.looked - self.facing_since >= max(seconds, STANDING_SECONDS)

    def note(self, frame: Frame, advice: Advice | None) -> None:
        """Take in where the face is in this frame, and what is wrong with it."""
        face = self.track.face
        moved = math.dist(face.centre, self.centre or face.centre) / face.eye_distance
        self.standing = moved <= WALKING_SPEED * (frame.time - self.looked)
        self.centre, self.looked, self.picture, self.advice = face.centre, frame.time, frame.grey, advice
        self.poor_looks = self.poor_looks + 1 if advice else 0
        if advice:
            self.facing_since = math.inf
        elif not self.standing or self.facing_since > frame.time:
            self.facing_since = frame.time

    def sighting(self) -> Sighting:
        return Sighting(self.picture, np.stack(self.vectors) if self.vectors else None)


@dataclass
class Presence:
    """A resident's time in view. It outlasts a track, so that a lost frame doesn't start a new visit."""

    seen: float
    prompts: int = 0
    unanswered: int = 0
    over: bool = False
    refusal: Reason | None = None
    resume_size: float = math.inf
    """The eye distance from which a resident on whom the door has given up is prompted afresh."""

    def give_up(self, visitor: TrackedVisitor) -> None:
        self.over, self.resume_size = True, NEARER * visitor.track.face.eye_distance

    def is_open_to(self, visitor: TrackedVisitor) -> bool:
        """Whether a prompt may follow. Someone who chatted in view and now steps up begins a new visit."""
        if self.over and visitor.track.face.eye_distance >= self.resume_size:
            self.prompts, self.unanswered, self.over, self.resume_size = 0, 0, False, math.inf
        return not self.over

    def admit(self) -> None:
        self.over, self.resume_size = True, math.inf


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
            and frame.time - visitor.looked >= visitor.look_seconds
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
        visitor.claim = None
        visitor.note(frame, self._models.advice(frame.grey, visitor.track.face))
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
