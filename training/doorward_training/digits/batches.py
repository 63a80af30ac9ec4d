"""Rows for CTC: digit strings joined from cut-out words, stretches of real speech, and no speech at all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.media.arrays import Floats
from doorward.speech.digits import OH, OTHER
from doorward.speech.scanner import STEP
from doorward.speech.silence import HOP
from doorward.speech.sinc import RATE, log_energy
from doorward_training.digits.labels import DIGITS, pronunciations, word_class
from doorward_training.digits.transcripts import Transcribed
from doorward_training.sound.channel import Channels
from doorward_training.sound.features import band_power, warped_fronts
from doorward_training.sound.recordings import Pcm, to_floats

FRAMES = 316
GROUP = 5
"""So many rows in turn share a channel and a tempo."""
WARPS, TEMPOS = (1.0, 0.92, 1.08, 0.85, 1.17), (0.8, 1.3)
DRY = 0.15
SPEECH_RANGE_DB = 27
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


class _CorpusSampler:
    """Draws places so that a large corpus counts for less than its size."""

    def __init__(self, places: list[tuple[Transcribed, int]], evenness: float) -> None:
        sizes = Counter(item.recording.corpus for item, _ in places)
        self._places = places
        self._sums = list(accumulate(sizes[item.recording.corpus] ** -evenness for item, _ in places))

    def draw(self, random: Random) -> tuple[Transcribed, int]:
        return random.choices(self._places, cum_weights=self._sums)[0]


class Strings:
    def __init__(self, items: Sequence[Transcribed], channels: Channels, bank: Floats) -> None:
        self._channels, self._fronts, self._phonemes = channels, warped_fronts(bank, WARPS), pronunciations()
        items = [item for item in items if all(word in self._phonemes for word in item.words)]
        self._words = {label: _CorpusSampler(places, 0.6) for label, places in single_words(items).items()}
        if missing := [word for word, label in DIGITS.items() if label not in self._words]:
            raise InputError(
                f"no transcribed recording says {', '.join(missing)}: see docs/training.md for transcripts"
            )
        self._labels = list(self._words)
        self._chances = [{OH: 0.3, OTHER: 1.5}.get(label, 1) for label in self._labels]
        self._anywhere = _CorpusSampler([(item, n) for item in items for n in range(len(item.words))], 0.3)
        self._near_digits = _CorpusSampler(
            [(item, max(0, n - 1)) for item in items for n, word in enumerate(item.words) if word in DIGITS],
            0.7,
        )

    def batch(self, rows: int, rng: np.random.Generator) -> dict[str, Any]:
        """`rows` is a multiple of `GROUP`."""
        made = [row for _ in range(rows // GROUP) for row in self._group(rng)]
        return {name: np.stack([row[name] for row in made]) for name in made[0]}

    def _group(self, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        random, places = Random(int(rng.integers(2**62))), np.arange(FRAMES) * rng.uniform(*TEMPOS)
        frames = places.astype(int)
        speech = np.zeros((GROUP, (frames[-1] + 4) * HOP), np.int16)
        filled = [self._fill(row[: -RATE // 8], random) for row in speech]
        clean = to_floats(speech)
        level = np.diff(clean, prepend=np.float32(0)).reshape(GROUP, -1, HOP).var(axis=2)[:, frames]
        level = level.reshape(GROUP, -1, STEP).mean(axis=2)
        speaking = level > level.max(axis=1, keepdims=True) * 10 ** (-SPEECH_RANGE_DB / 10)
        for row in np.flatnonzero(~speaking.any(axis=1)):
            clean[row] = to_floats(self._channels.noise.near(rng.random(), clean.shape[1], rng))
        channel = self._channels.draw(rng, DRY)
        if not speaking.any(axis=1).all():  # a talker who is heard alone would not be chatter
            channel = channel.without_chatter()
        for sound, marks, (words, end) in zip(
            self._channels.play(channel, clean, rng), speaking, filled, strict=True
        ):
            power = band_power(random.choice(self._fronts), sound)[frames]
            if random.random() < 0.4:  # the stream stops here, as it does at its newest sample
                power[frames * HOP > end + random.random() ** 2 * (len(sound) - end)] = 0
            phonemes = [phoneme for word in words for phoneme in self._phonemes[word]]
            yield {
                # The door's windows are shorter than these rows, so their mean power varies more.
                "energy": _masked(log_energy(power) + np.float32(random.uniform(-0.7, 0.7)), random),
                "speaking": marks.astype(np.float32),
                "words": _padded([word_class(word) for word in words]),
                "phonemes": _padded(phonemes),
            }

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


def _padded(labels: list[int]) -> NDArray[np.int32]:
    return np.array(labels + [0] * (MAX_LABELS - len(labels)), np.int32)


def _masked(energy: Floats, random: Random) -> Floats:
    """SpecAugment: each half of the time, a few neighbouring frames are blanked, and likewise bands."""
    for lines, most in ((energy, 6), (energy.T, 10)):
        if random.random() < 0.5:
            first = random.randrange(len(lines))
            lines[first : first + random.randint(1, most)] = lines.mean(axis=0)
    return energy
