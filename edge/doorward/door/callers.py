"""Who is in view: each tracked face, the resident it resembles, and how that resident's stay has gone."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from doorward.arrays import Floats
from doorward.devices.senses import Frame
from doorward.door.parts import Models
from doorward.identity.matcher import Matcher
from doorward.vision.quality import Advice
from doorward.vision.track import Track, Watcher

LOOK_SECONDS = 0.25
LOOKS_TO_CLAIM = 3
"""Half a second of good views: someone who walks past is not prompted."""
AWAY_SECONDS = 3.0


@dataclass(eq=False)
class Caller:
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


@dataclass
class Stay:
    """A resident's time in view. It outlasts a track, so that a lost frame doesn't start a new visit."""

    seen: float
    prompts: int = 0
    over: bool = False
    refusal: str | None = None


class Callers:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._watcher = Watcher(models.finder)
        self.present: list[Caller] = []
        self.stays: dict[str, Stay] = {}

    def see(self, frame: Frame, matcher: Matcher, only: Caller | None) -> list[Caller]:
        """Follow all the faces. Gives those that were looked at afresh, nearest first."""
        known = {caller.track: caller for caller in self.present}
        self.present = [
            known.get(track) or Caller(track) for track in self._watcher.see(frame.grey, frame.time)
        ]
        looked = [
            caller
            for caller in self.present
            if only in (None, caller)
            and caller.track.seen == frame.time
            and frame.time - caller.looked >= LOOK_SECONDS
        ]
        for caller in looked:
            self._look(caller, frame, matcher, challenged=caller is only)
        for caller in self.present:
            if caller.was is not None:
                self.stays.setdefault(caller.was, Stay(frame.time)).seen = frame.time
        self.stays = {
            name: stay for name, stay in self.stays.items() if frame.time - stay.seen < AWAY_SECONDS
        }
        return sorted(looked, key=lambda caller: -caller.track.face.eye_distance)

    def _look(self, caller: Caller, frame: Frame, matcher: Matcher, challenged: bool) -> None:
        caller.looked, caller.claim = frame.time, None
        caller.advice = self._models.advice(frame.grey, caller.track.face)
        caller.poor_looks = caller.poor_looks + 1 if caller.advice else 0
        if caller.advice and not challenged:
            caller.vectors.clear()
            return
        caller.latest = self._models.encoder.embed(frame.grey, caller.track.face)
        if challenged:
            return
        caller.vectors.append(caller.latest)
        if len(caller.vectors) == LOOKS_TO_CLAIM:
            caller.claim = matcher.claim(np.stack(caller.vectors))
            caller.was = caller.claim or caller.was
            caller.unknown_looks = 0 if caller.claim else caller.unknown_looks + 1
