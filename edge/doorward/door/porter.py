"""The visit: whom to prompt, and what follows from the reply. Time comes in with the frames and the sound."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from doorward.devices.senses import Frame, Sound
from doorward.door.callers import Caller, Callers, Stay
from doorward.door.challenge import Challenge, Reply
from doorward.door.events import Event, Report
from doorward.door.judge import figures, judge
from doorward.door.orders import GRANT_SECONDS, LateOrder
from doorward.door.parts import Models, Policy, Voice
from doorward.door.phrases import PHRASES, PROMPT_SECONDS
from doorward.mixups import SameFace
from doorward.vision.quality import Advice
from doorward.vision.track import LOST_SECONDS

ADVICE_PHRASES = {Advice.TOO_FAR: "closer", Advice.TOO_DARK: "light"}
PROMPTS_PER_STAY = 3
LOOKS_TO_ADVISE = 5
LOOKS_TO_STRANGER = 6
STRANGER_SECONDS = 10.0
"""Between stranger events, so that a busy street doesn't fill the log."""


@dataclass(eq=False)
class _Attempt:
    name: str
    caller: Caller
    stay: Stay
    challenge: Challenge
    face: SameFace
    """As in the views that earned the prompt."""
    deadline: float
    earlier: list[Reply] = field(default_factory=list)


class Porter:
    """`admit(name, end of the speech, deadline)` releases the lock, and says whether it did.

    It raises LateOrder after the deadline. Nothing else here can open the door.
    """

    def __init__(
        self,
        models: Models,
        policy: Policy,
        voice: Voice,
        admit: Callable[[str, float, float], bool],
        report: Report,
        reply_seconds: float,
    ) -> None:
        self._models, self._policy, self._voice = models, policy, voice
        self._admit, self._report, self._reply_seconds = admit, report, reply_seconds
        self._callers = Callers(models)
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
        faces = [caller.track.face for caller in ([attempt.caller] if attempt else self._callers.present)]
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
            if attempt.caller not in self._callers.present or now - attempt.caller.track.seen > LOST_SECONDS:
                self.abandon("the face left the view")
            elif now > attempt.deadline:
                self.abandon("the prompt was not answered in time")
        for sound in sounds:
            if not (attempt := self._attempt):
                break
            if sound.after_gap and attempt.challenge.listening:
                self.abandon("part of the reply was lost")
            elif reply := attempt.challenge.hear(sound, self._voice.quiet_since):
                self._decide(attempt, reply, now, min(sound.end, attempt.caller.track.seen))

    def abandon(self, why: str) -> None:
        """Deny the attempt in progress, if there is one. Its digits are never asked for again."""
        if attempt := self._attempt:
            self._deny(attempt, why)

    def hush(self, until: float) -> None:
        self._hushed_until = until

    def _see(self, frame: Frame, now: float) -> None:
        attempt = self._attempt
        looked = self._callers.see(frame, self._policy.matcher, attempt.caller if attempt else None)
        if attempt is None:
            for caller in looked:
                if self._attempt is None and now >= self._hushed_until:
                    self._greet(caller, now)
            return
        caller = attempt.caller
        if caller.track.seen == frame.time:
            attempt.challenge.see(frame.grey, caller.track.face, frame.time)
        if looked and caller.latest is not None:
            attempt.challenge.look(frame.time, caller.latest, caller.advice)
            if not attempt.face.still(caller.latest):
                self.abandon("the face changed during the prompt")

    def _greet(self, caller: Caller, now: float) -> None:
        if caller.claim is not None:
            stay = self._callers.stays[caller.claim]
            if not stay.over and not self._refused(caller.claim, stay):
                self._ask(caller.claim, caller, stay, now, "again" if stay.prompts else "say")
        elif caller.was is not None and self._callers.stays[caller.was].over:
            return
        elif caller.advice and caller.poor_looks >= LOOKS_TO_ADVISE:
            if (phrase := ADVICE_PHRASES.get(caller.advice, "still")) not in caller.told:
                caller.told.add(phrase)
                self._advise(phrase, caller.advice)
        elif (
            caller.unknown_looks >= LOOKS_TO_STRANGER
            and "stranger" not in caller.told
            and now - self._stranger_at >= STRANGER_SECONDS
        ):
            caller.told.add("stranger")
            self._stranger_at = now
            self._report(Event("stranger", "an unknown face is at the door"))

    def _refused(self, name: str, stay: Stay) -> bool:
        """Whether the policy forbids a prompt. Asked at each look, so that a change applies at once."""
        refusal, phrase, details = self._policy.barred(name), "sorry", {}
        if refusal is None and (wait := self._policy.wait_seconds(name)) > 0:
            refusal, phrase = "too many prompts without a grant", "wait"
            details = {"wait_seconds": math.ceil(wait)}
        if refusal is not None and refusal != stay.refusal:
            self._report(Event("denied", refusal, name, details))
            self._advise(phrase)
        stay.refusal = refusal
        return refusal is not None

    def _ask(self, name: str, caller: Caller, stay: Stay, now: float, phrase: str) -> _Attempt:
        self._policy.prompted(name)  # before the digits exist, so that no crash gives a free look at them
        stay.prompts += 1
        challenge = Challenge(
            self._models.listener, self._models.liveness, self._reply_seconds, self._camera_delay
        )
        deadline = now + PROMPT_SECONDS + self._reply_seconds
        face = SameFace(self._policy.matcher, np.stack(caller.vectors))
        self._attempt = _Attempt(name, caller, stay, challenge, face, deadline)
        self._voice.say([phrase, *challenge.digits])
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
            and attempt.stay.prompts < PROMPTS_PER_STAY
        ):
            self._ask(name, attempt.caller, attempt.stay, now, "more").earlier = replies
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
        self._attempt, attempt.stay.over = None, True
        self._report(Event("granted", reason, attempt.name, details | {"observed": not released}))
        if released:
            self._voice.say(["welcome"])
        self._policy.admitted(attempt.name)

    def _deny(self, attempt: _Attempt, why: str, details: dict[str, Any] | None = None) -> None:
        """The visitor is never told which check failed. The log is."""
        self._attempt = None
        attempt.caller.vectors.clear()
        attempt.stay.over = attempt.stay.prompts >= PROMPTS_PER_STAY
        self._report(Event("denied", why, attempt.name, details or {}))
        if attempt.stay.over:
            self._advise("sorry")

    def _advise(self, phrase: str, shown: str | None = None) -> None:
        self._voice.say([phrase])
        self._report(Event("advice", shown or PHRASES[phrase]))
