"""Recorded noise: the source named esc10, and any whose name starts with "noise"."""

from collections.abc import Sequence

import numpy as np

from doorward.speech.sinc import RATE
from doorward_training.sound.recordings import Pcm, Recording, to_pcm
from doorward_training.sound.split import is_noise, is_test


def _tone(rng: np.random.Generator) -> Pcm:
    """A chime, a beep or a hum."""
    seconds = np.arange(rng.integers(RATE // 8, 3 * RATE)) / RATE
    pitch, decay = np.exp(rng.uniform(np.log(50), np.log(2500))), rng.choice([0, 0, 2, 8])
    tone = sum(rng.random() ** (n * n - 1) * np.sin(2 * np.pi * n * pitch * seconds) for n in (1, 2, 3))
    return to_pcm(tone * np.exp(-decay * seconds))


class Noise:
    """With tones mixed in. White noise stands in where the sources have none."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        rng = np.random.default_rng(0)
        clips = [item.samples for item in recordings if is_noise(item) and not is_test(item)]
        clips = clips or [to_pcm(rng.normal(size=10 * RATE))]
        clips += [_tone(rng) for _ in range(len(clips) // 6)]
        # A short bark keeps quiet around it, as at a door.
        padded = [np.pad(clip, (0, max(0, 2 * RATE - len(clip)))) for clip in clips]
        self._samples = np.concatenate(padded * 2)

    def near(self, place: float, samples: int, rng: np.random.Generator) -> Pcm:
        """A clip from within a few seconds of `place`, which runs from 0 to 1, at a random speed."""
        speed = 0.75 + 0.6 * (place * 1000 % 1)
        start = int(place * len(self._samples) / 2) + rng.integers(4 * RATE)
        return self._samples.take(start + (np.arange(samples) * speed).astype(int), mode="wrap")
