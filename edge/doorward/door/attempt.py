"""One prompt to one tracked face, and the evidence that its reply gives."""

from dataclasses import dataclass

import numpy as np

from doorward.door.challenge import Challenge, Reply
from doorward.door.sighting import Sighting
from doorward.door.visitors import Presence, TrackedVisitor
from doorward.identity.decision import Verdict
from doorward.identity.evidence import Evidence, LivenessEvidence, View, VoiceSample
from doorward.identity.matcher import Matcher
from doorward.identity.same_person import FaceContinuity
from doorward.media.captured import Frame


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

    def see(self, frame: Frame, looked: bool) -> bool:
        """Takes in a frame, in which the face may have been `looked` at. False once it is another face."""
        visitor = self.visitor
        if visitor.track.seen == frame.time:
            self.challenge.see(frame.grey, visitor.track.face, frame.time)
        if not looked or visitor.latest is None:
            return True
        self.challenge.look(frame.time, View(visitor.latest, visitor.advice))
        return self._continuity.still(visitor.latest)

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
