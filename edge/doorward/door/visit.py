"""The visit: whom to prompt, and what follows from the reply. Time comes in with the frames and the sound."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from doorward.door.challenge import Challenge, Reply
from doorward.door.events import Event, Report
from doorward.door.orders import GRANT_SECONDS, LateOrder
from doorward.door.phrases import PHRASES, PROMPT_SECONDS
from doorward.door.ports import AccessPolicy, Announcer
from doorward.door.visitors import Presence, TrackedVisitor, VisitorTracker
from doorward.identity.decision import figures, judge
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.same_person import FaceContinuity
from doorward.media.captured import Frame, Sound
from doorward.vision.quality import Advice
from doorward.vision.track import LOST_SECONDS

ADVICE_PHRASES = {Advice.TOO_FAR: "closer", Advice.TOO_DARK: "light"}
PROMPTS_PER_PRESENCE = 3
LOOKS_TO_ADVISE = 5
LOOKS_TO_STRANGER = 6
STRANGER_SECONDS = 10.0
"""Between stranger events, so that a busy street doesn't fill the log."""


@dataclass(eq=False)
class _Attempt:
    name: str
    visitor: TrackedVisitor
    presence: Presence
    challenge: Challenge
    face: FaceContinuity
    """As in the views that earned the prompt."""
    deadline: float
    earlier: list[Reply] = field(default_factory=list)


class VisitController:
    """`admit(name, end of the speech, deadline)` releases the lock, and says whether it did.

    It raises LateOrder after the deadline. Nothing else here can open the door.
    """

    def __init__(
        self,
        models: LoadedModels,
        policy: AccessPolicy,
        announcer: Announcer,
        admit: Callable[[str, float, float], bool],
        report: Report,
        reply_seconds: float,
    ) -> None:
        self._models, self._policy, self._announcer = models, policy, announcer
        self._admit, self._report, self._reply_seconds = admit, report, reply_seconds
        self._visitors = VisitorTracker(models)
        self._attempt: _Attempt | None = None
        self._camera_delay = 0.0
        self._stranger_at = self._hushed_until = self._stepped = -math.inf

    @property
    def prompt(self) -> str | None:
        attempt = self._attempt
        return attempt.challenge.digits if attempt else None

    @property
    def box(self) -> tuple[float, float, float, float] | None:
        attempt = self._attempt
        faces = [visitor.track.face for visitor in ([attempt.visitor] if attempt else self._visitors.present)]
        if not faces:
            return None
        x, y, width, height = map(float, max(faces, key=lambda face: face.eye_distance).box)
        return x, y, width, height

    def step(self, now: float, frame: Frame | None, sounds: list[Sound], lost: str | None = None) -> None:
        """`lost` says what is wrong with a sensor."""
        paused, self._stepped = now - self._stepped > GRANT_SECONDS, now
        if lost:
            self.abandon(lost)
            return
        if paused:  # what waited in a driver or a socket meanwhile is stamped as if it were new
            self.abandon("the door was held up, and the reply came too late")
        if frame is not None and now - frame.time <= LOST_SECONDS:
            self._see(frame, now)
        if attempt := self._attempt:
            if (
                attempt.visitor not in self._visitors.present
                or now - attempt.visitor.track.seen > LOST_SECONDS
            ):
                self.abandon("the face left the view")
            elif now > attempt.deadline:
                self.abandon("the prompt was not answered in time")
        for sound in sounds:
            if not (attempt := self._attempt):
                break
            if sound.after_gap and attempt.challenge.listening:
                self.abandon("part of the reply was lost")
            elif reply := attempt.challenge.hear(sound, self._announcer.quiet_since):
                self._decide(attempt, reply, now, min(sound.end, attempt.visitor.track.seen))

    def abandon(self, why: str) -> None:
        """Deny the attempt in progress, if there is one. Its digits are never asked for again."""
        if attempt := self._attempt:
            self._deny(attempt, why)

    def hush(self, until: float) -> None:
        self._hushed_until = until

    def _see(self, frame: Frame, now: float) -> None:
        attempt = self._attempt
        looked = self._visitors.see(frame, self._policy.matcher, attempt.visitor if attempt else None)
        if attempt is None:
            for visitor in looked:
                if self._attempt is None and now >= self._hushed_until:
                    self._greet(visitor, now)
            return
        visitor = attempt.visitor
        if visitor.track.seen == frame.time:
            attempt.challenge.see(frame.grey, visitor.track.face, frame.time)
        if looked and visitor.latest is not None:
            attempt.challenge.look(frame.time, visitor.latest, visitor.advice)
            if not attempt.face.still(visitor.latest):
                self.abandon("the face changed during the prompt")

    def _greet(self, visitor: TrackedVisitor, now: float) -> None:
        if visitor.claim is not None:
            presence = self._visitors.presences[visitor.claim]
            if not presence.over and not self._refused(visitor.claim, presence):
                self._ask(visitor.claim, visitor, presence, now, "again" if presence.prompts else "say")
        elif visitor.was is not None and self._visitors.presences[visitor.was].over:
            return
        elif visitor.advice and visitor.poor_looks >= LOOKS_TO_ADVISE:
            if (phrase := ADVICE_PHRASES.get(visitor.advice, "still")) not in visitor.told:
                visitor.told.add(phrase)
                self._advise(phrase, visitor.advice)
        elif (
            visitor.unknown_looks >= LOOKS_TO_STRANGER
            and "stranger" not in visitor.told
            and now - self._stranger_at >= STRANGER_SECONDS
        ):
            visitor.told.add("stranger")
            self._stranger_at = now
            self._report(Event("stranger", "an unknown face is at the door"))

    def _refused(self, name: str, presence: Presence) -> bool:
        """Whether the policy forbids a prompt. Asked at each look, so that a change applies at once."""
        refusal, phrase, details = self._policy.barred(name), "sorry", {}
        if refusal is None and (wait := self._policy.wait_seconds(name)) > 0:
            refusal, phrase = "too many prompts without a grant", "wait"
            details = {"wait_seconds": math.ceil(wait)}
        if refusal is not None and refusal != presence.refusal:
            self._report(Event("denied", refusal, name, details))
            self._advise(phrase)
        presence.refusal = refusal
        return refusal is not None

    def _ask(
        self, name: str, visitor: TrackedVisitor, presence: Presence, now: float, phrase: str
    ) -> _Attempt:
        self._policy.prompted(name)  # before the digits exist, so that no crash gives a free look at them
        presence.prompts += 1
        challenge = Challenge(
            self._models.listener, self._models.liveness, self._reply_seconds, self._camera_delay
        )
        deadline = now + PROMPT_SECONDS + self._reply_seconds
        face = FaceContinuity(self._policy.matcher, np.stack(visitor.vectors))
        self._attempt = _Attempt(name, visitor, presence, challenge, face, deadline)
        self._announcer.say([phrase, *challenge.digits])
        spoken = f"{PHRASES[phrase]} {' '.join(challenge.digits)}"
        self._report(Event("prompt", spoken, details={"digits": challenge.digits}))
        return self._attempt

    def _decide(self, attempt: _Attempt, reply: Reply, now: float, present: float) -> None:
        """`present` is when the visitor was last both seen and listened to."""
        utterance, name = reply.utterance, attempt.name
        if utterance.embedding is None:
            self._deny(attempt, "no reply was heard")
            return
        if reply.advice or utterance.advice:
            self._deny(attempt, f"the sample is too poor to judge: {reply.advice or utterance.advice}")
            return
        replies = [*attempt.earlier, reply]
        seconds = sum(reply.utterance.speech_seconds for reply in replies)
        faces = np.stack([face for reply in replies for face in reply.faces])
        voices = np.stack([np.asarray(r.utterance.embedding) * r.utterance.speech_seconds for r in replies])
        match = self._policy.matcher.decide(faces, voices, seconds)
        barred = self._policy.barred(name)
        if match.identity not in (None, name):
            barred = "the reply came from another resident than the one prompted"
        verdict = reply.verdict
        if reply.right_digits:
            self._camera_delay = verdict.delay
        judgement = judge(match, reply.right_digits, bool(verdict.live), barred)
        details = judgement.details | figures(
            texture=verdict.texture, motion=verdict.motion, sync=verdict.sync, speech_seconds=seconds
        )
        if judgement.granted:
            self._grant(attempt, reply, present + GRANT_SECONDS, judgement.reason, details)
        elif (
            match.wants_more_voice
            and reply.right_digits
            and verdict.live
            and not (barred or attempt.earlier or self._policy.wait_seconds(name) > 0)
            and attempt.presence.prompts < PROMPTS_PER_PRESENCE
        ):
            self._ask(name, attempt.visitor, attempt.presence, now, "more").earlier = replies
        else:
            self._deny(
                attempt, judgement.reason, details | ({} if verdict.live else {"liveness": verdict.reason})
            )

    def _grant(
        self, attempt: _Attempt, reply: Reply, deadline: float, reason: str, details: dict[str, Any]
    ) -> None:
        try:
            released = self._admit(attempt.name, reply.end, deadline)
        except LateOrder:
            self._deny(attempt, "the decision came too late", details)
            return
        self._attempt, attempt.presence.over = None, True
        self._report(Event("granted", reason, attempt.name, details | {"observed": not released}))
        if released:
            self._announcer.say(["welcome"])
        self._policy.admitted(attempt.name)

    def _deny(self, attempt: _Attempt, why: str, details: dict[str, Any] | None = None) -> None:
        """The visitor is never told which check failed. The log is."""
        self._attempt = None
        attempt.visitor.vectors.clear()
        attempt.presence.over = attempt.presence.prompts >= PROMPTS_PER_PRESENCE
        self._report(Event("denied", why, attempt.name, details or {}))
        if attempt.presence.over:
            self._advise("sorry")

    def _advise(self, phrase: str, shown: str | None = None) -> None:
        self._announcer.say([phrase])
        self._report(Event("advice", shown or PHRASES[phrase]))
