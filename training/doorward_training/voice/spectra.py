"""Crops of band power, augmented without going back to samples: several times cheaper on a CPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from doorward.arrays import Floats
from doorward.speech.sinc import FLOOR, RATE, FrontEnd
from doorward_training.sound.augment import colour_shapes
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import Pcm, Recording, to_floats
from doorward_training.voice.batches import speakers

WARPS = (1.0, 0.9, 1.1)
GROUP = 8
"""So many rows in turn are strangers from one corpus, heard through one microphone in one room."""
TEMPO = 1.15
"""Speech is up to so many times faster or slower, at its own pitch."""
LONGEST_SECONDS = 300
UNIT = 1e3
"""Stored power has this mean, which suits float16 once its root is taken."""


def _power(samples: Pcm, bank: Floats) -> Floats:
    front = FrontEnd(bank)
    power = np.concatenate(
        [front.feed(to_floats(samples[n : n + RATE])) for n in range(0, len(samples), RATE)]
    )
    return power * np.float32(UNIT / (power.mean() + 1e-20))


class Spectra:
    """A class is a speaker through one of the `banks`; a warped bank hears another pitch and vocal tract."""

    def __init__(
        self, recordings: Sequence[Recording], noise: Noise, banks: list[Floats], frames: int, augment: bool
    ) -> None:
        speech, self._chances, corpora = speakers(recordings)
        self._corpora = np.unique(corpora, return_inverse=True)[1]
        self._frames, self.speakers, self.classes = frames, len(speech), len(speech) * len(banks)
        self._augment, parts = augment, []
        for bank in banks:
            for samples in speech:
                blocks = np.array_split(samples, max(1, len(samples) // (10 * RATE)))
                spread = blocks[:: -(-len(samples) // (LONGEST_SECONDS * RATE))]
                parts.append(np.sqrt(_power(np.concatenate(spread), bank)).astype(np.float16))
        self._sizes = np.array([len(part) for part in parts])
        self._firsts, self._roots = np.cumsum(self._sizes) - self._sizes, np.concatenate(parts)
        rng = np.random.default_rng(0)
        self._noise = _power(noise.clip(1500 * RATE, rng), banks[0]) + np.float32(1e-3)
        self._hiss = _power(rng.normal(0, 3000, 20 * RATE).astype(np.int16), banks[0])
        bands = self._roots.shape[1]
        self._hertz = np.abs(np.fft.rfft(banks[0][:, :bands], RATE, axis=0)).argmax(axis=0) + 1.0
        self._shapes = colour_shapes(self._hertz)

    def batch(self, rows: int, rng: np.random.Generator) -> dict[str, Any]:
        """Rows n and n + rows / 2 are of one class, in different channels. `rows` is a multiple of 16."""
        leaders = rng.choice(self.speakers, rows // 2 // GROUP, p=self._chances)
        chances = self._chances * (self._corpora[leaders, None] == self._corpora)
        people = np.concatenate([rng.choice(self.speakers, GROUP, p=row / row.sum()) for row in chances])
        labels = np.tile(
            people + self.speakers * rng.integers(self.classes // self.speakers, size=rows // 2), 2
        )
        steps, sizes = np.arange(self._frames), self._sizes[labels, None]
        # Half of the crops jump to other words midway, as speech does once its pauses are cut out.
        starts = np.where(
            steps < rng.integers(2 * self._frames, size=(rows, 1)), *rng.integers(sizes, size=(2, rows, 1))
        )
        places = starts + (steps * rng.uniform(1 / TEMPO, TEMPO, (rows, 1))).astype(int)
        power = self._roots[self._firsts[labels, None] + places % sizes].astype(np.float32)
        power *= power
        channels = np.repeat(rng.integers(2**62, size=rows // GROUP), GROUP)
        for row, channel in zip(power, channels, strict=True) if self._augment else []:
            self._degrade(row, np.random.default_rng(channel))
        power /= power.mean(axis=(1, 2), keepdims=True) + np.float32(1e-20)
        power += np.float32(FLOOR)
        return {"energy": np.log(power, out=power), "labels": labels.astype(np.int32)}

    def _colour(self, strength_db: float, rng: np.random.Generator) -> Floats:
        return (10 ** (rng.normal(0, strength_db, len(self._shapes)) @ self._shapes / 10)).astype(np.float32)

    def _degrade(self, power: Floats, rng: np.random.Generator) -> None:
        if rng.random() < 0.25:  # a room
            lags = np.subtract.outer(*[np.arange(self._frames, dtype=np.float32)] * 2)
            rate = 0.138 / rng.uniform(0.1, 0.6)
            tail = np.exp(-rate * np.abs(lags)) * (lags > 0) @ power
            start = rng.integers(len(self._hiss) - self._frames)
            grain = self._hiss[start : start + self._frames]
            power += tail * grain * (np.float32(rate * 10 ** rng.uniform(-1.8, 0)) / grain.mean(axis=0))
        power *= self._colour(rng.uniform(0, 4), rng)
        for source, chance, lowest_db in ((self._noise, 0.3, 3), (self._hiss, 0.5, 10)):
            if rng.random() < chance:
                start = rng.integers(len(source) - self._frames)
                added = source[start : start + self._frames] * self._colour(rng.uniform(0, 6), rng)
                power += added * np.float32(
                    power.sum() / added.sum() / 10 ** (rng.uniform(lowest_db, 35) / 10)
                )
        if rng.random() < 0.2:  # noise suppression
            power *= power / (power + power.mean(axis=0) * np.float32(10 ** rng.uniform(-3, -1)) + 1e-12)
        if rng.random() < 0.25:  # gain control
            level = uniform_filter1d(power.mean(axis=1), int(rng.integers(5, 40)))
            power *= (level[:, None] / level.mean() + 0.02) ** np.float32(rng.uniform(-0.6, 0.2))
        if (draw := rng.random()) < 0.4:  # a lower sample rate, whose edge may be steep or gentle
            top = rng.uniform(3400, 4400) if draw < 0.25 else rng.uniform(5500, 8000)
            power *= (expit((top - self._hertz) / rng.uniform(50, 250)) ** 2).astype(np.float32)
            power += power.mean(axis=1, keepdims=True) * np.float32(10 ** rng.uniform(-7, -4.5))
        if rng.random() < 0.2:
            power /= (1 + (rng.uniform(50, 300) / self._hertz) ** 6).astype(np.float32)
