"""Recorded noise: the source named esc10, and any whose name starts with "noise"."""

from collections.abc import Sequence

import numpy as np

from doorward.speech.sinc import RATE
from doorward_training.sound.augment import ROWS_PER_NOISE
from doorward_training.sound.recordings import Pcm, Recording
from doorward_training.sound.split import is_noise, is_test


class Noise:
    """White noise stands in where the sources have none."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        clips = [item.samples for item in recordings if is_noise(item) and not is_test(item)]
        clips = clips or [np.random.default_rng(0).normal(0, 3000, 10 * RATE).astype(np.int16)]
        # A short bark keeps quiet around it, as at a door.
        self._samples = np.concatenate(
            [np.pad(clip, (0, max(0, 2 * RATE - len(clip)))) for clip in clips] * 2
        )

    def clip(self, samples: int, rng: np.random.Generator) -> Pcm:
        start = rng.integers(max(1, len(self._samples) - samples))
        return self._samples[start : start + samples]

    def draw(self, batch_rows: int, samples: int, rng: np.random.Generator) -> Pcm:
        return np.stack([self.clip(samples, rng) for _ in range(batch_rows // ROWS_PER_NOISE)])
