"""All that a decision rests on. The door, `check`, `evaluate` and `bench` gather it, and judge nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from doorward.media.arrays import Floats
from doorward.speech.advice import SpeechAdvice
from doorward.vision.advice import Advice, NotLive

if TYPE_CHECKING:
    from doorward.speech.utterance import Utterance
    from doorward.vision.liveness import LivenessVerdict


@dataclass(frozen=True, eq=False)
class View:
    """The face in one picture: its embedding, and why it is too poor to rely on, if it is."""

    vector: Floats
    advice: Advice | None = None


@dataclass(frozen=True, eq=False)
class VoiceSample:
    """The voice in one reply. `vector` is as long as `seconds`, so that more speech counts for more."""

    vector: Floats
    seconds: float
    advice: SpeechAdvice | None = None

    @classmethod
    def of(cls, utterance: Utterance) -> VoiceSample | None:
        """Gives None if no speech was heard."""
        if utterance.embedding is None:
            return None
        seconds = utterance.speech_seconds
        return cls(utterance.embedding * np.float32(seconds), seconds, utterance.advice)


@dataclass(frozen=True)
class LivenessEvidence:
    """`live` is None if the input can't show it: a still can give a print away, but never a live face."""

    live: bool | None = None
    texture: float | None = None
    motion: float | None = None
    sync: float | None = None
    not_live: NotLive | None = None

    @classmethod
    def of(cls, verdict: LivenessVerdict) -> LivenessEvidence:
        return cls(bool(verdict.live), verdict.texture, verdict.motion, verdict.sync, verdict.reason)


@dataclass(frozen=True, eq=False)
class Evidence:
    """One attempt. Whatever is left out counts as not shown, and so can't help to open the door."""

    views: Sequence[View]
    """The face as it was during the reply."""
    voice: VoiceSample | None = None
    digits: bool | None = None
    """Whether the reply was the digits that were asked for."""
    liveness: LivenessEvidence = LivenessEvidence()
    credential: bool | None = None
    """Whether a PIN or card was that of `claim`. If this is set, it stands in for the voice and digits."""
    claim: str | None = None
    """The resident for whom the attempt was made. Nobody else is let in by it."""
    earlier: Floats | None = None
    """The views that earned the prompt, a row for each."""
    seen_throughout: bool = True
    """Whether the face was in view for all of the speech."""
    previous: Sequence[Evidence] = ()
    """Refused replies of the same tracked face, which the decision pools with this one where that is safe."""

    @property
    def advice(self) -> Advice | SpeechAdvice | None:
        """Why this is too poor to judge, if it is. One good view is enough."""
        if not self.views:
            return Advice.OUT_OF_VIEW
        if all(view.advice for view in self.views):
            return self.views[-1].advice
        return self.voice.advice if self.voice else None
