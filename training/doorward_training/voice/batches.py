"""Training batches: groups of strangers, each group heard through two channels."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.media.arrays import Floats
from doorward.speech.silence import HOP
from doorward.speech.sinc import RATE, FrontEnd, log_energy
from doorward_training.sound.channel import Channels
from doorward_training.sound.features import band_power, crop_at_tempo
from doorward_training.sound.recordings import Pcm, Recording, to_floats
from doorward_training.sound.split import speaker

FRAMES = 120
"""The length of a training crop."""
GROUP = 8
"""So many rows in turn are strangers from one corpus, heard through one microphone in one room."""
DRY = 0.33
POOL, USES = 400, 3
"""Channels cost more than a step does, so each of the newest groups is cropped about three times."""
MIN_SECONDS = 2
FULL_WEIGHT_SECONDS = 120
EMPHASIS = {"librispeech-train": 3, "librispeech-dev": 2, "speech-commands": 0.7, "common-voice": 0.7}
"""Speech Commands and Common Voice have most of the speakers, and little speech from each."""


def by_speaker(recordings: Sequence[Recording]) -> dict[str, list[Recording]]:
    groups = defaultdict(list)
    for recording in recordings:
        groups[speaker(recording)].append(recording)
    return groups


class Speakers:
    """Those with enough speech to train on. `speech` has all of each one's, joined."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.names: list[str] = []
        self.speech: list[Pcm] = []
        weights, corpora = [], []
        for name, group in by_speaker(recordings).items():
            joined = np.concatenate([recording.samples for recording in group])
            if (seconds := len(joined) / RATE) >= MIN_SECONDS:
                self.names.append(name)
                self.speech.append(joined)
                corpora.append(group[0].corpus)
                weights.append(min(seconds, FULL_WEIGHT_SECONDS) ** 0.6 * EMPHASIS.get(group[0].corpus, 1))
        if len(weights) < 2:
            raise InputError(f"training needs two speakers or more with {MIN_SECONDS} s of speech each")
        self._chances, self._corpora = (
            np.array(weights) / sum(weights),
            np.unique(corpora, return_inverse=True)[1],
        )

    def __len__(self) -> int:
        return len(self.names)

    def group(self, rng: np.random.Generator) -> NDArray[np.intp]:
        """People of one corpus, all different if it has enough."""
        chances = self._chances * (self._corpora == rng.choice(self._corpora, p=self._chances))
        return rng.choice(len(self), GROUP, bool(np.count_nonzero(chances) < GROUP), chances / chances.sum())

    def crops(
        self, people: Sequence[int] | NDArray[np.intp], samples: int, rng: np.random.Generator
    ) -> Floats:
        """Half of the crops jump to other words midway, as speech does once its pauses are cut out."""
        rows = np.empty((len(people), samples), np.int16)
        for row, person in zip(rows, people, strict=True):
            speech, jump = self.speech[person], min(samples, int(rng.integers(2 * samples)) // HOP * HOP)
            for part in np.split(row, [jump]):
                start = rng.integers(max(1, len(speech) - len(part)))
                part[:] = np.resize(speech[start : start + len(part)], len(part))
        return to_floats(rows)


@dataclass(frozen=True, eq=False)
class _Heard:
    labels: NDArray[np.intp]
    power: Floats
    """Its shape is (2 channels, GROUP, frames, bands)."""


class Batches:
    """Rows n and n + rows / 2 are of one class, in different channels. `rows` is a multiple of 16."""

    def __init__(self, speakers: Speakers, channels: Channels, rows: int, frames: int, augment: bool) -> None:
        self._frames, self._heard_frames = frames, frames * 5 // 4
        self._speakers, self._channels, self._groups = speakers, channels, rows // GROUP // 2
        self._dry = DRY if augment else 1.0
        self._pool: deque[_Heard] = deque(maxlen=POOL)

    def of_samples(self, rng: np.random.Generator) -> dict[str, Any]:
        """For learning the bank. A class is a speaker."""
        groups = [self._speakers.group(rng) for _ in range(self._groups)] * 2
        samples = np.concatenate([self._played(people, self._frames, rng) for people in groups])
        return {"labels": np.concatenate(groups).astype(np.int32), "samples": samples}

    def of_energy(self, fronts: Sequence[FrontEnd], rng: np.random.Generator) -> dict[str, Any]:
        """A class is a speaker through one of the `fronts`: another warp is another voice."""
        for _ in range(max(self._groups - len(self._pool), -(-self._groups // USES))):
            self._pool.append(self._hear(fronts, rng))
        chosen = [self._pool[n] for n in rng.permutation(len(self._pool))[: self._groups]]
        power = np.concatenate([heard.power[side] for side in (0, 1) for heard in chosen])
        energy = np.stack([log_energy(crop_at_tempo(row, self._frames, rng)) for row in power])
        return {"energy": energy, "labels": np.concatenate([h.labels for h in chosen] * 2).astype(np.int32)}

    def _played(self, people: NDArray[np.intp], frames: int, rng: np.random.Generator) -> Floats:
        channel = self._channels.draw(rng, self._dry)
        return self._channels.play(channel, self._speakers.crops(people, (frames + 3) * HOP, rng), rng)

    def _hear(self, fronts: Sequence[FrontEnd], rng: np.random.Generator) -> _Heard:
        people, warp = self._speakers.group(rng), int(rng.integers(len(fronts) + 1)) % len(fronts)
        sides = [self._played(people, self._heard_frames, rng) for _ in range(2)]
        power = np.array(
            [[band_power(fronts[warp], row)[: self._heard_frames] for row in side] for side in sides]
        )
        return _Heard(people + warp * len(self._speakers), power)
