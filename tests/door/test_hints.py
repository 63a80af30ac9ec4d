import numpy as np
import pytest

from doorward.devices.speaker import render
from doorward.door import hints
from doorward.door.phrases import PHRASES
from doorward.speech.advice import SpeechAdvice
from doorward.vision.advice import Advice


@pytest.mark.parametrize(
    ("gain", "noise", "expected"),
    [
        (0.5, 3e-4, None),
        (0.5, 3e-3, None),
        (0.5, 0.05, SpeechAdvice.NOISY),
        (0.01, 1e-4, SpeechAdvice.TOO_SOFT),
    ],
)
def test_the_hint_follows_from_the_levels(gain, noise, expected):
    speech = gain * render(list("4719"))
    heard = np.pad(speech, 8000) + np.random.default_rng(0).normal(0, noise, len(speech) + 16000)
    assert hints.about_sound(heard, heard[8000:-8000]) is expected


def test_silence_gets_no_hint():
    assert (
        hints.about_sound(np.zeros(16000), np.zeros(0)) is hints.about_sound(np.zeros(0), np.zeros(0)) is None
    )


def test_all_advice_about_a_face_can_be_spoken():
    assert set(Advice) <= set(hints.PHRASE_KEYS) and set(hints.PHRASE_KEYS.values()) <= set(PHRASES)
