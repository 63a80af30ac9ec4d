"""The open-set decision: both traits give one name, each over its floor, their sum over the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from doorward.identity.bimodal import BimodalScorer
from doorward.identity.calibration import rate_per_comparison, threshold
from doorward.identity.gallery import Template
from doorward.identity.reasons import Reason
from doorward.identity.trait import TraitScorer
from doorward.media.arrays import Floats
from doorward.models.bundle import Bundle

LEAST_SPEECH_SECONDS = 0.5
ANOTHER_VOICE = -6.0
"""Under this log-likelihood ratio, hearing more of the voice is no use."""


@dataclass(frozen=True)
class Match:
    """Scores are natural log-likelihood ratios for `candidate`, the resident with the nearest face.

    Only `identity` says who it is: `candidate` is set for strangers too.
    """

    identity: str | None
    candidate: str | None
    reason: Reason
    face_score: float = 0.0
    voice_score: float = 0.0
    fused_score: float = 0.0
    face_threshold: float = 0.0
    voice_threshold: float = 0.0
    fused_threshold: float = 0.0
    wants_more_voice: bool = False


@dataclass(frozen=True, eq=False)
class Scores:
    """One attempt's log-likelihood ratios, with an entry for each resident."""

    face: Floats
    voice: Floats
    fused: Floats
    speech_seconds: float


class Matcher:
    """Fixed once built: build another when the gallery changes."""

    def __init__(
        self,
        bundle: Bundle,
        templates: Sequence[Template],
        false_accept_rate: float = 1e-4,
        gallery_false_accept_rate: float = 1e-3,
    ) -> None:
        self.names = [template.name for template in templates]
        self.face = TraitScorer(bundle, "face", [template.faces for template in templates])
        self._voiced = np.array([len(template.voices) > 0 for template in templates], bool)
        voiced = [template for template in templates if len(template.voices)]
        self.voice = TraitScorer(bundle, "voice", [template.voices for template in voiced])
        self.rate = rate_per_comparison(len(templates), false_accept_rate, gallery_false_accept_rate)
        # A bundle with a `bimodal` model scores both traits at once, in place of their sum. The floors stay.
        self._joint = BimodalScorer(bundle, voiced) if "bimodal" in bundle.models else None
        if self._joint:
            self.threshold = self._joint.threshold(self.rate)
        else:
            self.threshold = threshold(self.rate, self.face.calibration, self.voice.calibration)

    def claim(self, face: Floats) -> str | None:
        """Whom to prompt: the resident with the nearest face, if it passes its floor. This admits nobody."""
        if not self.names:
            return None
        ratios = self.face.ratios(face)
        best = int(ratios.argmax())
        return self.names[best] if ratios[best] > self.face.floor() else None

    def decide(self, face: Floats, voice: Floats, speech_seconds: float) -> Match:
        """`face` and `voice` are each one vector, or rows of them to pool."""
        return self.judge(self.scores(face, voice, speech_seconds))

    def scores(self, face: Floats, voice: Floats, speech_seconds: float) -> Scores:
        faces, voices = self.face.ratios(face), self._for_all(self.voice.ratios(voice, speech_seconds))
        if self._joint:
            fused = self._for_all(self._joint.ratios(face, voice, speech_seconds))
        else:
            fused = faces + voices
        return Scores(faces, voices, fused, speech_seconds)

    def has_voice(self, name: str) -> bool:
        return any(voiced for known, voiced in zip(self.names, self._voiced, strict=True) if known == name)

    def _for_all(self, ratios: Floats) -> Floats:
        """From those who have a voice to every resident. For the others, no voice is ever a match."""
        if len(ratios) == len(self.names):
            return ratios
        spread = np.full(len(self.names), -np.inf, ratios.dtype)
        spread[self._voiced] = ratios
        return spread

    def judge(self, scores: Scores) -> Match:
        if not self.names:
            return Match(None, None, Reason.NOBODY)
        best = int(scores.face.argmax())
        face, voice, fused = float(scores.face[best]), float(scores.voice[best]), float(scores.fused[best])
        face_floor, voice_floor = self.face.floor(), self.voice.floor(scores.speech_seconds)
        # Each test says what must hold, so that a score which is not a number fails it.
        tests = (
            (face > face_floor, Reason.FACE),
            (scores.speech_seconds >= LEAST_SPEECH_SECONDS, Reason.SHORT),
            (voice > voice_floor, Reason.VOICE),
            (
                np.count_nonzero(scores.voice >= voice) == 1 == np.count_nonzero(scores.face >= face),
                Reason.DISAGREE,
            ),
            (fused > self.threshold, Reason.WEAK),
        )
        reason = next((reason for holds, reason in tests if not holds), Reason.MATCH)
        name = self.names[best]
        more = reason is Reason.SHORT or (reason not in (Reason.MATCH, Reason.FACE) and voice > ANOTHER_VOICE)
        identity = name if reason is Reason.MATCH else None
        return Match(
            identity, name, reason, face, voice, fused, face_floor, voice_floor, self.threshold, more
        )

    def same_faces(self, a: Floats, others: Sequence[Floats]) -> list[bool]:
        """Whether one person is likelier than two. Lenient: for spotting mix-ups, not for admitting."""
        return [ratio > 0 for ratio in self.face.against(a, others).tolist()]

    def same_voice(self, a: Floats, b: Floats, speech_seconds: float = 0.0) -> bool:
        return self.voice.between(a, b, speech_seconds) > 0
