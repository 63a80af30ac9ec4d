"""What a refused visitor can mend. No score goes into it, so it tells an impostor nothing."""

from collections.abc import Sequence

import numpy as np

from doorward.door.visitors import TrackedVisitor
from doorward.media.arrays import Floats
from doorward.speech.advice import SpeechAdvice
from doorward.vision.advice import Advice

Hint = Advice | SpeechAdvice

PHRASE_KEYS: dict[Hint, str] = {
    Advice.TOO_FAR: "closer",
    Advice.TOO_DARK: "light",
    Advice.TOO_BRIGHT: "still",
    Advice.CUT_OFF: "still",
    Advice.BLURRED: "still",
    Advice.TURNED_AWAY: "still",
    Advice.OUT_OF_VIEW: "uncover",
    Advice.CROWDED: "alone",
    SpeechAdvice.CLIPPED: "softer",
    SpeechAdvice.NOISY: "noisy",
    SpeechAdvice.TOO_SOFT: "louder",
}
BLOCK = 320
"""Levels are measured over 20 ms."""
NOISY_DB, LEAST_CLEAR_DB, SOFT_DB = -55.0, 15.0, -42.0
"""In decibels: the noise that is worth a word, how far speech should stand over it, and a soft voice."""
BESIDE = 0.7
"""Another face of this share of the visitor's size, or more, is at the door too."""


def levels(samples: Floats) -> Floats:
    """Decibels below full scale, for each whole block."""
    blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)
    return 10 * np.log10(blocks.var(axis=1) + np.float32(1e-12))


def about_sound(heard: Floats, speech: Floats) -> SpeechAdvice | None:
    """`heard` is all the sound since the prompt ended, and `speech` is the reply, which may be empty."""
    around, spoken = levels(heard), levels(speech)
    if not len(around):
        return None
    noise, voice = np.percentile(around, 10), np.percentile(spoken if len(spoken) else around, 90)
    if noise > NOISY_DB and voice - noise < LEAST_CLEAR_DB:
        return SpeechAdvice.NOISY
    return SpeechAdvice.TOO_SOFT if len(spoken) and voice < SOFT_DB else None


def about_company(visitor: TrackedVisitor, present: Sequence[TrackedVisitor]) -> Advice | None:
    least = BESIDE * visitor.track.face.eye_distance
    beside = any(other is not visitor and other.track.face.eye_distance >= least for other in present)
    return Advice.CROWDED if beside else None
