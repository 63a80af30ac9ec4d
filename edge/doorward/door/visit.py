"""The visit: whom to prompt, and what follows from the reply. Time comes in with the frames and the sound."""

import math
from collections.abc import Callable
from dataclasses import replace

from doorward.door import reports
from doorward.door.attempt import Attempt
from doorward.door.challenge import Challenge, Reply
from doorward.door.events import Event, EventKind, PromptDetails, Report
from doorward.door.orders import GRANT_SECONDS, LateOrder
from doorward.door.phrases import PHRASES, PROMPT_SECONDS
from doorward.door.ports import AccessPolicy, Announcer, SilentCheck
from doorward.door.visitors import Presence, TrackedVisitor, VisitorTracker
from doorward.door.wording import words
from doorward.identity.decision import Verdict, decide
from doorward.identity.evidence import Evidence
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.reasons import Reason
from doorward.media.captured import Frame, Sound
from doorward.vision.advice import Advice
from doorward.vision.track import LOST_SECONDS

ADVICE_PHRASES = {Advice.TOO_FAR: "closer", Advice.TOO_DARK: "light"}
PROMPTS_PER_PRESENCE = 3
LOOKS_TO_ADVISE = 5
STRANGER_SECONDS = 10.0
"""Between stranger events, so that a busy street doesn't fill the log."""


class VisitController:
    """`admit(name, end of the speech, deadline)` releases the lock, and says whether it did.

    It raises LateOrder after the deadline. Nothing else here can open the door.
    """

    def __init__(
        self,
        models: LoadedModels,
        policy: AccessPolicy,
        voice: Announcer,
        admit: Callable[[str, float, float], bool],
        report: Report,
        reply_seconds: float,
    ) -> None:
        self._models, self._policy, self._voice = models, policy, voice
        self._admit, self._report, self._reply_seconds = admit, report, reply_seconds
        self._visitors = VisitorTracker(models)
        self._attempt: Attempt | None = None
        self._check: SilentCheck | None = None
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

    @property
    def checking(self) -> bool:
        """Whether a PIN or card is being checked."""
        return self._check is not None

    @property
    def stranger_in_view(self) -> bool:
        return any(visitor.is_stranger for visitor in self._visitors.present)

    def step(
        self,
        now: float,
        frame: Frame | None,
        sounds: list[Sound],
        lost: str | None = None,
        deaf: str | None = None,
    ) -> None:
        """`lost` says why the door can't see, and `deaf` why it can't hear. A PIN or card needs no sound."""
        paused, self._stepped = now - self._stepped > GRANT_SECONDS, now
        if problem := lost or (None if self._check else deaf):
            self.abandon(problem)
            return
        if paused:  # what waited in a driver or a socket meanwhile is stamped as if it were new
            self.abandon(Reason.HELD_UP)
        if frame is not None and now - frame.time > LOST_SECONDS:
            frame = None
        if self._check:
            self._follow_check(self._check, now, frame)
            return
        if frame is not None:
            self._see(frame, now)
        self._hear(sounds, now)

    def take_over(self, check: SilentCheck) -> None:
        """Let a PIN or card replace the prompt in progress. Nobody is prompted until that check is over."""
        self._attempt, self._check = None, check

    def abandon(self, why: Reason | str) -> None:
        """Deny the attempt in progress, if there is one. Its digits are never asked for again.

        `why` is a reason, or the words of a fault.
        """
        if check := self._check:
            self._check = None
            check.abandon(why)
        if attempt := self._attempt:
            reason = why if isinstance(why, Reason) else Reason.INTERRUPTED
            event = reports.refused(reason, attempt.name, attempt.visitor.sighting())
            self._deny(attempt, event if reason is why else replace(event, reason=why))

    def hush(self, until: float) -> None:
        self._hushed_until = until

    def _follow_check(self, check: SilentCheck, now: float, frame: Frame | None) -> None:
        looked = self._visitors.see(frame, self._policy.matcher, None) if frame else []
        check.step(now, frame, self._visitors.present, looked)
        if check.over:
            self._check = None
            if presence := self._visitors.presences.get(check.admitted or ""):
                presence.over = True

    def _see(self, frame: Frame, now: float) -> None:
        attempt = self._attempt
        looked = self._visitors.see(frame, self._policy.matcher, attempt.visitor if attempt else None)
        if attempt is None:
            for visitor in looked:
                if self._attempt is None and now >= self._hushed_until:
                    self._greet(visitor, now)
        elif not attempt.see(frame, bool(looked)):
            self.abandon(Reason.FACE_CHANGED)

    def _hear(self, sounds: list[Sound], now: float) -> None:
        if attempt := self._attempt:
            visitor = attempt.visitor
            if visitor not in self._visitors.present or now - visitor.track.seen > LOST_SECONDS:
                self.abandon(Reason.FACE_LEFT)
            elif now > attempt.deadline:
                self.abandon(Reason.UNANSWERED)
        for sound in sounds:
            if not (attempt := self._attempt):
                break
            if sound.after_gap and attempt.challenge.listening:
                self.abandon(Reason.SOUND_LOST)
            elif reply := attempt.challenge.hear(sound, self._voice.quiet_since):
                self._conclude(attempt, reply, now, min(sound.end, attempt.visitor.track.seen))

    def _greet(self, visitor: TrackedVisitor, now: float) -> None:
        if visitor.claim is not None:
            presence = self._visitors.presences[visitor.claim]
            if not presence.over and not self._refused(visitor.claim, visitor, presence):
                self._ask(visitor.claim, visitor, presence, now, "again" if presence.prompts else "say")
        elif visitor.was is not None and self._visitors.presences[visitor.was].over:
            return
        elif visitor.advice and visitor.poor_looks >= LOOKS_TO_ADVISE:
            if (phrase := ADVICE_PHRASES.get(visitor.advice, "still")) not in visitor.told:
                visitor.told.add(phrase)
                self._advise(phrase, words(visitor.advice))
        elif (
            visitor.is_stranger
            and "stranger" not in visitor.told
            and now - self._stranger_at >= STRANGER_SECONDS
        ):
            visitor.told.add("stranger")
            self._stranger_at = now
            sighting = visitor.sighting()
            self._report(Event(EventKind.STRANGER, "an unknown face is at the door", sighting=sighting))

    def _refused(self, name: str, visitor: TrackedVisitor, presence: Presence) -> bool:
        """Whether the policy forbids a prompt. Asked at each look, so that a change applies at once."""
        refusal, phrase, seconds = self._policy.barred(name), "sorry", None
        if refusal is None and (wait := self._policy.wait_seconds(name)) > 0:
            refusal, phrase, seconds = Reason.TOO_MANY_PROMPTS, "wait", math.ceil(wait)
        if refusal is not None and refusal is not presence.refusal:
            self._report(reports.refused(refusal, name, visitor.sighting(), seconds))
            self._advise(phrase)
        presence.refusal = refusal
        return refusal is not None

    def _ask(
        self,
        name: str,
        visitor: TrackedVisitor,
        presence: Presence,
        now: float,
        phrase: str,
        previous: tuple[Evidence, ...] = (),
    ) -> None:
        self._policy.prompted(name)  # before the digits exist, so that no crash gives a free look at them
        presence.prompts += 1
        challenge = Challenge(
            self._models.listener, self._models.liveness, self._reply_seconds, self._camera_delay
        )
        deadline = now + PROMPT_SECONDS + self._reply_seconds
        self._attempt = Attempt(name, visitor, presence, challenge, self._policy.matcher, deadline, previous)
        self._voice.say([phrase, *challenge.digits])
        spoken = f"{PHRASES[phrase]} {' '.join(challenge.digits)}"
        self._report(Event(EventKind.PROMPT, spoken, details=PromptDetails(challenge.digits)))

    def _conclude(self, attempt: Attempt, reply: Reply, now: float, present: float) -> None:
        """`present` is when the visitor was last both seen and listened to."""
        name, evidence = attempt.name, attempt.evidence(reply)
        verdict = decide(evidence, self._policy.matcher, self._policy.barred)
        if reply.right_digits:
            self._camera_delay = reply.verdict.delay
        if verdict.granted:
            self._grant(attempt, verdict, reply.end, present + GRANT_SECONDS)
        elif (
            verdict.match
            and verdict.match.wants_more_voice
            and evidence.digits
            and evidence.liveness.live
            and not (evidence.advice or attempt.previous)
            and not (self._policy.barred(name) or self._policy.wait_seconds(name) > 0)
            and attempt.presence.prompts < PROMPTS_PER_PRESENCE
        ):
            self._ask(name, attempt.visitor, attempt.presence, now, "more", (evidence,))
        else:
            self._deny(attempt, reports.decided(verdict, name, sighting=attempt.sighting(verdict)))

    def _grant(self, attempt: Attempt, verdict: Verdict, speech_end: float, deadline: float) -> None:
        name, sighting = attempt.name, attempt.sighting(verdict)
        try:
            released = self._admit(name, speech_end, deadline)
        except LateOrder:
            late = replace(verdict, reason=Reason.LATE_DECISION)
            self._deny(attempt, reports.decided(late, name, sighting=sighting))
            return
        self._attempt, attempt.presence.over = None, True
        self._report(reports.decided(verdict, name, not released, sighting))
        if released:
            self._voice.say(["welcome"])
        self._policy.admitted(name)

    def _deny(self, attempt: Attempt, event: Event) -> None:
        """The visitor is never told which check failed. The log is."""
        self._attempt = None
        attempt.visitor.vectors.clear()
        attempt.presence.over = attempt.presence.prompts >= PROMPTS_PER_PRESENCE
        self._report(event)
        if attempt.presence.over:
            self._advise("sorry")

    def _advise(self, phrase: str, shown: str | None = None) -> None:
        self._voice.say([phrase])
        self._report(Event(EventKind.ADVICE, shown or PHRASES[phrase]))
