"""The visit: whom to prompt, and what follows from the reply. Time comes in with the frames and the sound."""

import math
from collections.abc import Callable
from dataclasses import replace

from doorward.door import reports
from doorward.door.attempt import Attempt, Retry, is_a_try
from doorward.door.bystanders import Bystanders
from doorward.door.challenge import OVERTIME_SECONDS, Challenge, Reply
from doorward.door.events import Event, EventKind, PromptDetails, Report
from doorward.door.hints import PHRASE_KEYS
from doorward.door.orders import GRANT_SECONDS, LateOrder
from doorward.door.phrases import PHRASES, PROMPT_SECONDS
from doorward.door.ports import AccessPolicy, Announcer, SilentCheck
from doorward.door.visitors import Presence, TrackedVisitor, VisitorTracker
from doorward.identity.decision import Verdict, decide
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.reasons import Reason
from doorward.media.captured import Frame, Sound
from doorward.vision.track import LOST_SECONDS

PROMPTS_PER_PRESENCE = 3
UNANSWERED_PER_PRESENCE = 2
RETRY_SECONDS = 3.0
"""A prompt this soon after a refused reply belongs to the same try at getting in."""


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
        self._retry: Retry | None = None
        self._check: SilentCheck | None = None
        self._bystanders = Bystanders(report, self._advise)
        self._camera_delay = 0.0
        self._hushed_until = self._stepped = -math.inf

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
        if self._retry and now > self._retry.until:
            self._drop_retry()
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
        self._drop_retry()
        self._attempt, self._check = None, check

    def abandon(self, why: Reason | str) -> None:
        """Deny the attempt in progress, if there is one. Its digits are never asked for again.

        `why` is a reason, or the words of a fault.
        """
        self._drop_retry()
        if check := self._check:
            self._check = None
            check.abandon(why)
        if attempt := self._attempt:
            reason = why if isinstance(why, Reason) else Reason.INTERRUPTED
            event = reports.refused(reason, attempt.name, attempt.visitor.sighting())
            self._end(attempt)
            self._report(event if reason is why else replace(event, reason=why))

    def hush(self, until: float) -> None:
        self._hushed_until = until

    def _follow_check(self, check: SilentCheck, now: float, frame: Frame | None) -> None:
        looked = self._visitors.see(frame, self._policy.matcher, None) if frame else []
        check.step(now, frame, self._visitors.present, looked)
        if check.over:
            self._check = None
            if presence := self._visitors.presences.get(check.admitted or ""):
                presence.admit()

    def _see(self, frame: Frame, now: float) -> None:
        attempt = self._attempt
        looked = self._visitors.see(frame, self._policy.matcher, attempt.visitor if attempt else None)
        may_speak = attempt is None and now >= self._hushed_until
        self._bystanders.watch(frame, self._visitors.present, may_speak)
        if attempt is None:
            for visitor in looked:
                if self._attempt is None and may_speak:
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
            elif reply := attempt.hear(sound, self._voice):
                self._conclude(attempt, reply, now, min(sound.end, attempt.visitor.track.seen))

    def _greet(self, visitor: TrackedVisitor, now: float) -> None:
        if (name := visitor.claim) is None:
            if visitor.was is None or not self._visitors.presences[visitor.was].over:
                self._bystanders.greet(visitor, now)
            return
        presence = self._visitors.presences[name]
        retry = self._retry if self._retry and self._retry.visitor is visitor else None
        if (
            not presence.is_open_to(visitor)
            or not visitor.has_faced_the_door(0 if retry else self._policy.standing_seconds(name))
            or self._refused(name, visitor, presence)
        ):
            return
        if self._policy.matcher.has_voice(name):
            self._ask(name, visitor, presence, now, retry)
        else:
            presence.give_up(visitor)
            self._advise("keypad")

    def _refused(self, name: str, visitor: TrackedVisitor, presence: Presence) -> bool:
        """Whether the policy forbids a prompt. Asked at each look, so that a change applies at once."""
        refusal, phrase, seconds = self._policy.barred(name), "sorry", None
        if refusal is None and (wait := self._policy.wait_seconds(name)) > 0:
            refusal, phrase, seconds = Reason.TOO_MANY_PROMPTS, "wait", math.ceil(wait)
        if refusal is not None and refusal is not presence.refusal:
            self._drop_retry()
            self._report(reports.refused(refusal, name, visitor.sighting(), seconds))
            self._advise(phrase)
        presence.refusal = refusal
        return refusal is not None

    def _ask(
        self, name: str, visitor: TrackedVisitor, presence: Presence, now: float, retry: Retry | None
    ) -> None:
        """Every later prompt has the same words, so that they don't show how near the last reply came."""
        self._policy.prompted(name)  # before the digits exist, so that no crash gives a free look at them
        phrases = [retry.phrase] if retry and retry.phrase else []
        phrases.append("again" if presence.prompts else "say")
        presence.prompts += 1
        if retry:
            self._retry = None
        challenge = Challenge(
            self._models.listener, self._models.liveness, self._reply_seconds, self._camera_delay
        )
        deadline = now + PROMPT_SECONDS + self._reply_seconds + OVERTIME_SECONDS
        previous = retry.previous if retry else ()
        self._attempt = Attempt(name, visitor, presence, challenge, self._policy.matcher, deadline, previous)
        self._voice.say([*phrases, *challenge.digits])
        spoken = " ".join([*(PHRASES[phrase] for phrase in phrases), *challenge.digits])
        self._report(Event(EventKind.PROMPT, spoken, details=PromptDetails(challenge.digits)))

    def _conclude(self, attempt: Attempt, reply: Reply, now: float, present: float) -> None:
        """`present` is when the visitor was last both seen and listened to."""
        verdict = decide(attempt.evidence(reply), self._policy.matcher, self._policy.barred)
        if reply.right_digits:
            self._camera_delay = reply.verdict.delay
        if verdict.granted:
            self._grant(attempt, verdict, reply.end, present + GRANT_SECONDS)
        elif is_a_try(reply):
            self._policy.failed(attempt.name)
            self._deny(attempt, reply, verdict, now)
        else:
            self._deny(attempt, reply, verdict, now)
            attempt.presence.unanswered += 1
            ignores_prompts = self._policy.standing_seconds(attempt.name) and not reply.utterance.has_digits
            if ignores_prompts or attempt.presence.unanswered >= UNANSWERED_PER_PRESENCE:
                attempt.presence.give_up(attempt.visitor)

    def _grant(self, attempt: Attempt, verdict: Verdict, speech_end: float, deadline: float) -> None:
        name, sighting = attempt.name, attempt.sighting(verdict)
        try:
            released = self._admit(name, speech_end, deadline)
        except LateOrder:
            late = replace(verdict, reason=Reason.LATE_DECISION)
            self._end(attempt)
            self._report(reports.decided(late, name, sighting=sighting))
            return
        self._attempt = None
        attempt.presence.admit()
        self._report(reports.decided(verdict, name, not released, sighting))
        if released:
            self._voice.say(["welcome"])
        self._policy.admitted(name)

    def _deny(self, attempt: Attempt, reply: Reply, verdict: Verdict, now: float) -> None:
        """The visitor is told what they can mend, but never which check failed. The log is told both."""
        hint = attempt.hint(reply, self._visitors.present)
        event = reports.decided(verdict, attempt.name, sighting=attempt.sighting(verdict))
        event = reports.with_hint(event, hint)
        self._end(attempt)
        self._drop_retry()
        held = verdict.nearly and not (attempt.previous or attempt.presence.over)
        if not held:
            self._report(event)
        if not attempt.presence.over:
            previous = () if verdict.another_voice else (*attempt.previous, verdict.evidence)
            phrase = hint and PHRASE_KEYS[hint]
            self._retry = Retry(
                attempt.visitor, now + RETRY_SECONDS, previous, phrase, event if held else None
            )
        elif is_a_try(reply):
            self._advise("sorry")

    def _end(self, attempt: Attempt) -> None:
        """Without a grant. The face must earn its next prompt with new views."""
        self._attempt = None
        attempt.visitor.vectors.clear()
        if attempt.presence.prompts >= PROMPTS_PER_PRESENCE:
            attempt.presence.give_up(attempt.visitor)

    def _drop_retry(self) -> None:
        retry, self._retry = self._retry, None
        if retry and retry.held:
            self._report(retry.held)

    def _advise(self, phrase: str, shown: str | None = None) -> None:
        self._voice.say([phrase])
        self._report(Event(EventKind.ADVICE, shown or PHRASES[phrase]))
