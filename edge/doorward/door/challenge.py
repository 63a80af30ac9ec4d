"""One prompt and the one attempt to answer it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from doorward.identity.evidence import View
from doorward.media.arrays import Floats, Grey
from doorward.media.captured import Sound
from doorward.speech import prompts
from doorward.speech.echo import EchoFilter
from doorward.speech.listener import Listener
from doorward.speech.utterance import Utterance

if TYPE_CHECKING:
    from doorward.vision.face import Face
    from doorward.vision.liveness import Liveness, LivenessVerdict

MARGIN_SECONDS = 0.3
"""Frames this near to the speech count as seen with it."""
PICTURE_SECONDS = 2.0
"""The longest wait, after the speech, for the pictures of a camera that lags."""
OVERTIME_SECONDS = 10.0
"""A reply that has begun in time may go on for this much longer."""


@dataclass(frozen=True, eq=False)
class Reply:
    utterance: Utterance
    right_digits: bool
    verdict: LivenessVerdict
    views: list[View]
    """The face as it was while the speech was heard, not as it was when it earned the prompt."""
    end: float


class Challenge:
    def __init__(
        self, listener: Listener, liveness: Liveness, reply_seconds: float, usual_delay: float = 0.0
    ) -> None:
        """`usual_delay` is how far the camera lagged behind the sound in the last reply, in seconds."""
        self._usual_delay = usual_delay
        self.digits = prompts.draw()
        self._listener, self._liveness, self._reply_seconds = listener, liveness, reply_seconds
        self._looks: list[tuple[float, View]] = []
        self._deadline = math.inf
        self._echo: EchoFilter | None = None
        self._origin: float | None = None  # the time of the first sample fed
        self._heard: tuple[float, Utterance] | None = None  # that origin, and the finished reply
        self._verdict: LivenessVerdict | None = None  # good until the next frame
        self._liveness.reset()
        self._listen_afresh()

    def see(self, grey: Grey, face: Face, time: float) -> None:
        self._liveness.add(grey, face, time)
        self._verdict = None

    def look(self, time: float, view: View) -> None:
        self._looks.append((time, view))

    @property
    def listening(self) -> bool:
        return self._origin is not None and self._heard is None

    def hear(self, sound: Sound, quiet_since: float, spoken: Floats | None = None) -> Reply | None:
        """The reply, once heard and seen. Give it every sound from the start of the prompt on.

        `quiet_since` and `spoken` are the announcer's. With them the door's own voice is taken out.
        """
        if self._heard:
            return self._reply(*self._heard, sound.end)
        self._echo = self._echo or EchoFilter(spoken)
        if (visitors := self._echo.feed(sound, quiet_since)) is None:
            return None
        if self._origin is None:
            self._origin = visitors.time
            self._deadline = min(self._deadline, max(sound.time, quiet_since) + self._reply_seconds)
        self._listener.feed(visitors.samples)
        late = sound.end >= self._deadline + (OVERTIME_SECONDS if self._listener.digit_count else 0)
        if not (late or self._listener.ended):
            return None
        utterance = self._listener.finish()
        if utterance.has_digits and self._echo.is_own(utterance.samples):
            utterance = Utterance()
        if late or utterance.has_digits:  # a cough, a dog or a "pardon?" does not use up the prompt
            self._heard = self._origin, utterance
            return self._reply(*self._heard, sound.end)
        self._listen_afresh()
        return None

    def _listen_afresh(self) -> None:
        self._listener.reset()
        self._listener.expect(self.digits)
        self._origin = None

    def _reply(self, origin: float, utterance: Utterance, now: float) -> Reply | None:
        """None while later frames could still show that the right digits came from this mouth."""
        start, end = origin + utterance.start, origin + utterance.end
        right_digits = bool(utterance.says(self.digits))
        verdict = self._verdict = self._verdict or self._liveness.verdict(
            start, end, utterance.samples, self._usual_delay
        )
        if right_digits and verdict.pending and now < end + PICTURE_SECONDS:
            return None
        first, last = start - MARGIN_SECONDS, end + verdict.delay + MARGIN_SECONDS
        views = [view for time, view in self._looks if first <= time <= last]
        return Reply(utterance, right_digits, verdict, views, end)
