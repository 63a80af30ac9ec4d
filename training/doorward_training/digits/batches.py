"""Rows for CTC: digit strings joined from cut-out words, stretches of real speech, and no speech at all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.speech.digits import OH, OTHER
from doorward.speech.sinc import RATE
from doorward_training.digits.labels import DIGITS, pronunciations, word_class
from doorward_training.digits.transcripts import Transcribed
from doorward_training.sound.augment import SPEEDS
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import Pcm

MAX_LABELS = 48
MARGIN = RATE // 50
GATED = 0.3
FADE = np.linspace(0, 1, 80)


@dataclass(frozen=True)
class Piece:
    samples: Pcm
    words: list[str]


def cut(item: Transcribed, first: int, end: int) -> Piece:
    """Those words, with up to 100 ms of any pause beside them."""
    start, stop = item.spans[first][0], item.spans[end - 1][1]
    before = item.spans[first - 1][1] if first else 0
    after = item.spans[end][0] if end < len(item.spans) else len(item.recording.samples)
    start, stop = max(before, start - 5 * MARGIN), min(after + MARGIN // 2, stop + 5 * MARGIN)
    return Piece(item.recording.samples[start:stop], item.words[first:end])


def _gated(piece: Piece, random: Random) -> Piece:
    """Without its quiet start and end, as a noise gate or a weak microphone leaves a word."""
    level = np.abs(piece.samples.astype(np.int32))
    loud = np.flatnonzero(level >= level.max(initial=0) * 10 ** random.uniform(-1.8, -0.8))
    return Piece(piece.samples[loud[0] : loud[-1] + 1], piece.words) if len(loud) > RATE // 20 else piece


def single_words(items: Sequence[Transcribed]) -> dict[int, list[tuple[Transcribed, int]]]:
    """By class, the places of words that are spoken slowly enough to stand alone."""
    places = defaultdict(list)
    for item in items:
        for n, (word, (start, end)) in enumerate(zip(item.words, item.spans, strict=True)):
            if (0.2 if word in DIGITS else 0.28) <= (end - start) / RATE <= 1.2:
                places[word_class(word)].append((item, n))
    return places


class _Urn:
    """Draws places so that a large corpus counts for less than its size."""

    def __init__(self, places: list[tuple[Transcribed, int]], evenness: float) -> None:
        sizes = Counter(item.recording.corpus for item, _ in places)
        self._places = places
        self._sums = list(accumulate(sizes[item.recording.corpus] ** -evenness for item, _ in places))

    def draw(self, random: Random) -> tuple[Transcribed, int]:
        return random.choices(self._places, cum_weights=self._sums)[0]


class Strings:
    def __init__(self, items: Sequence[Transcribed], noise: Noise, samples: int) -> None:
        self._noise, self._samples, self._phonemes = noise, samples, pronunciations()
        items = [item for item in items if all(word in self._phonemes for word in item.words)]
        self._words = {label: _Urn(places, 0.6) for label, places in single_words(items).items()}
        if missing := [word for word, label in DIGITS.items() if label not in self._words]:
            raise InputError(
                f"no transcribed recording says {', '.join(missing)}: see docs/training.md for transcripts"
            )
        self._labels = list(self._words)
        self._chances = [{OH: 0.3, OTHER: 1.5}.get(label, 1) for label in self._labels]
        self._anywhere = _Urn([(item, n) for item in items for n in range(len(item.words))], 0.3)
        self._near_digits = _Urn(
            [(item, max(0, n - 1)) for item in items for n, word in enumerate(item.words) if word in DIGITS],
            0.7,
        )

    def batch(self, rows: int, rng: np.random.Generator) -> dict[str, Any]:
        random = Random(int(rng.integers(2**62)))
        speeds = np.repeat(SPEEDS, rows // len(SPEEDS))
        speech = np.zeros((rows, round(self._samples * max(SPEEDS))), np.int16)
        labels, heard = np.zeros((2, rows, MAX_LABELS), np.int32), np.ones(rows, np.float32)
        for n, speed in enumerate(speeds):
            room = int(self._samples * speed) - RATE // 8
            words, end = self._fill(speech[n, :room], random)
            phonemes = [phoneme for word in words for phoneme in self._phonemes[word]]
            labels[0, n, : len(words)] = [word_class(word) for word in words]
            labels[1, n, : len(phonemes)] = phonemes
            if random.random() < 0.4:  # the stream stops here, as it does at its newest sample
                heard[n] = (end + random.random() ** 2 * (room - end)) / speed / self._samples
        noise = self._noise.draw(rows, self._samples, rng)
        return {"speech": speech, "noise": noise, "words": labels[0], "phonemes": labels[1], "heard": heard}

    def _fill(self, row: Pcm, random: Random) -> tuple[list[str], int]:
        style, words, end = random.random(), list[str](), 0
        longest_gap = random.choice([0.02, 0.15, 0.4, 0.9]) * RATE
        start = int(random.random() ** 3 * RATE)
        for _ in range(0 if style < 0.14 else random.choice([1, 4, 8, 8, 8])):
            if style < 0.58:
                item, n = self._words[random.choices(self._labels, self._chances)[0]].draw(random)
                piece = cut(item, n, n + 1)
                if random.random() < GATED:
                    piece = _gated(piece, random)
            else:
                item, n = (self._near_digits if style < 0.78 else self._anywhere).draw(random)
                limit = item.spans[n][0] + len(row) - start - 10 * MARGIN
                piece = cut(item, n, n + max(1, sum(stop <= limit for _, stop in item.spans[n : n + 10])))
            phonemes = sum(len(self._phonemes[word]) for word in words + piece.words)
            if not 2 * len(FADE) < len(piece.samples) <= len(row) - start or phonemes > MAX_LABELS:
                break
            end, peak = start + len(piece.samples), int(np.abs(piece.samples).max()) + 1
            row[start:end] = piece.samples * np.float32(random.uniform(7000, 20000) / peak)
            row[start : start + len(FADE)] = row[start : start + len(FADE)] * FADE
            row[end - len(FADE) : end] = row[end - len(FADE) : end] * FADE[::-1]
            words += piece.words
            start = end + int(random.random() * longest_gap)
        return words, end
