"""Random crops of random speakers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from doorward.arrays import Floats
from doorward.errors import InputError
from doorward.speech.sinc import RATE
from doorward_training.sound.augment import SPEEDS
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import Pcm, Recording
from doorward_training.sound.split import speaker

MIN_SECONDS = 2
FULL_WEIGHT_SECONDS = 120
EMPHASIS = {"librispeech-train": 2.5, "librispeech-dev": 1.5, "speech-commands": 0.6}
"""Speech Commands has most of the speakers and little speech from each."""


def by_speaker(recordings: Sequence[Recording]) -> dict[str, list[Recording]]:
    groups = defaultdict(list)
    for recording in recordings:
        groups[speaker(recording)].append(recording)
    return groups


def speakers(recordings: Sequence[Recording]) -> tuple[list[Pcm], Floats, list[str]]:
    """Each speaker's speech, joined; the chance of drawing that speaker; and their corpus."""
    speech, weights, corpora = [], [], []
    for group in by_speaker(recordings).values():
        joined = np.concatenate([recording.samples for recording in group])
        if (seconds := len(joined) / RATE) >= MIN_SECONDS:
            speech.append(joined)
            corpora.append(group[0].corpus)
            weights.append(min(seconds, FULL_WEIGHT_SECONDS) ** 0.6 * EMPHASIS.get(group[0].corpus, 1))
    if len(weights) < 2:
        raise InputError(f"training needs two speakers or more with {MIN_SECONDS} s of speech each")
    return speech, np.array(weights) / sum(weights), corpora


class Crops:
    """Each speed of each speaker is a class of its own."""

    def __init__(self, recordings: Sequence[Recording], noise: Noise, samples: int) -> None:
        self._noise, self._samples, self._length = noise, samples, round(samples * max(SPEEDS))
        speech, self._chances, _ = speakers(recordings)
        self._sizes = np.array([len(joined) for joined in speech])
        self._speech = [np.resize(joined, len(joined) + self._length) for joined in speech]
        self.speakers, self.classes = len(speech), len(speech) * len(SPEEDS)

    def batch(self, rows: int, rng: np.random.Generator) -> dict[str, Any]:
        speeds = np.repeat(np.arange(len(SPEEDS)), rows // len(SPEEDS))
        people = rng.choice(self.speakers, rows, p=self._chances)
        starts = rng.integers(self._sizes[people], size=(2, rows)).tolist()
        # Half of the crops jump to other words midway, as speech does once its pauses are cut out.
        jumps = np.minimum(rng.integers(2 * self._length, size=rows), self._length).tolist()
        speech = np.empty((rows, self._length), np.int16)
        for row, person, first, second, jump in zip(speech, people, *starts, jumps, strict=True):
            row[:jump] = self._speech[person][first : first + jump]
            row[jump:] = self._speech[person][second + jump : second + self._length]
        return {
            "speech": speech,
            "noise": self._noise.draw(rows, self._samples, rng),
            "labels": (people + speeds * self.speakers).astype(np.int32),
        }


class Pairs:
    """Rows n and n + rows / 2 are of one speaker, each with noise of its own."""

    def __init__(self, recordings: Sequence[Recording], noise: Noise, samples: int) -> None:
        self._noise, self._samples = noise, samples
        self._speech, self._chances, _ = speakers(recordings)
        self.speakers = len(self._speech)

    def batch(self, rows: int, rng: np.random.Generator) -> dict[str, Any]:
        labels, size = np.tile(rng.choice(self.speakers, rows // 2, p=self._chances), 2), self._samples
        starts = [rng.integers(len(self._speech[person]) - size) for person in labels]
        crops = [self._speech[person][at : at + size] for person, at in zip(labels, starts, strict=True)]
        return {
            "labels": labels.astype(np.int32),
            "speech": np.stack(crops),
            "noise": np.stack([self._noise.clip(size, rng) for _ in labels]),
            "snr_db": rng.uniform(5, 60, (rows, 1)).astype(np.float32),
        }
