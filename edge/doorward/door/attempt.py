"""One prompt to one tracked face, and the evidence that its reply gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from doorward.door import hints
from doorward.door.challenge import Challenge, Reply
from doorward.door.events import Event
from doorward.door.ports import Announcer
from doorward.door.sighting import Sighting
from doorward.door.visitors import Presence, TrackedVisitor
from doorward.identity.decision import Verdict
from doorward.identity.evidence import Evidence, LivenessEvidence, View, VoiceSample
from doorward.identity.matcher import Matcher
from doorward.identity.same_person import FaceContinuity
from doorward.media.captured import Frame, Sound

LEAST_DIGITS = 3
"""Speech with fewer digits in it is talk, and not a try at the prompt."""


@dataclass(frozen=True, eq=False)
class Retry:
    """What a refused reply leaves for the next prompt to the same tracked face, if one comes by `until`."""

    visitor: TrackedVisitor
    until: float
    previous: tuple[Evidence, ...]
    phrase: str | None
    """What to mend, which is said before the digits."""
    held: Event | None
    """The refusal of a first reply that was only not certain enough, to report if no prompt follows."""


def is_a_try(reply: Reply) -> bool:
    return reply.right_digits or reply.utterance.digit_count >= LEAST_DIGITS


@dataclass(eq=False)
class Attempt:
    """`previous` is the evidence of this face's refused replies, if the prompts followed one another."""

    name: str
    visitor: TrackedVisitor
    presence: Presence
    challenge: Challenge
    matcher: Matcher
    deadline: float
    previous: tuple[Evidence, ...] = ()

    def __post_init__(self) -> None:
        self._earlier = np.stack(self.visitor.vectors)
        self._continuity = FaceContinuity(self.matcher, self._earlier)
        self._heard = [np.zeros(0, np.float32)]  # since the door fell quiet

    def see(self, frame: Frame, looked: bool) -> bool:
        """Takes in a frame, in which the face may have been `looked` at. False once it is another face."""
        visitor = self.visitor
        if visitor.track.seen == frame.time:
            self.challenge.see(frame.grey, visitor.track.face, frame.time)
        if not looked or visitor.latest is None:
            return True
        self.challenge.look(frame.time, View(visitor.latest, visitor.advice))
        return self._continuity.still(visitor.latest)

    def hear(self, sound: Sound, announcer: Announcer) -> Reply | None:
        if sound.time >= announcer.quiet_since:
            self._heard.append(sound.samples)
        return self.challenge.hear(sound, announcer.quiet_since, announcer.spoken)

    def hint(self, reply: Reply, present: Sequence[TrackedVisitor]) -> hints.Hint | None:
        """What made this reply hard to judge, whatever its verdict."""
        poor = self.evidence(reply).advice if reply.utterance.embedding is not None else None
        if poor in hints.PHRASE_KEYS:
            return poor
        sound = hints.about_sound(np.concatenate(self._heard), reply.utterance.samples)
        return sound or (hints.about_company(self.visitor, present) if is_a_try(reply) else None)

    def evidence(self, reply: Reply) -> Evidence:
        return Evidence(
            reply.views,
            VoiceSample.of(reply.utterance),
            reply.right_digits,
            LivenessEvidence.of(reply.verdict),
            claim=self.name,
            earlier=self._earlier,
            previous=self.previous,
        )

    def sighting(self, verdict: Verdict) -> Sighting:
        """Only a live face is worth learning from, and a voice only if it also said the right digits."""
        live, fresh = verdict.evidence.liveness.live, verdict.evidence.digits
        return Sighting(
            self.visitor.picture, verdict.faces if live else None, verdict.voices if live and fresh else None
        )
