"""Spoken digit strings of people outside training, and the prompts that they must not pass for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from doorward.media.arrays import Floats
from doorward.speech.prompts import LENGTH, WORDS
from doorward.speech.sinc import RATE
from doorward_training.digits.batches import cut, single_words
from doorward_training.digits.transcripts import Transcribed
from doorward_training.sound.recordings import to_floats
from doorward_training.sound.split import speaker

SPOKEN = {word: str(digit) for digit, word in enumerate(WORDS)} | {"oh": "0"}


@dataclass(frozen=True)
class Trial:
    person: str
    corpus: str
    digits: str
    samples: Floats


def digits_of(words: Sequence[str]) -> str | None:
    """If the words are three digits or more, and nothing else."""
    if len(words) >= 3 and all(word in SPOKEN for word in words):
        return "".join(SPOKEN[word] for word in words)
    return None


def join(clips: Sequence[Floats], random: Random, longest_gap: float = 0.3) -> Floats:
    parts = [np.pad(clip, (int(random.uniform(0.02, longest_gap) * RATE), 0)) for clip in clips]
    return np.pad(np.concatenate(parts), (0, RATE // 4))


def joined(person: str, corpus: str, clips: dict[str, list[Floats]], digits: str, random: Random) -> Trial:
    return Trial(person, corpus, digits, join([random.choice(clips[digit]) for digit in digits], random))


def validation_trials(items: Sequence[Transcribed], random: Random) -> list[Trial]:
    """Strings as they were spoken, and strings joined from each speaker's single digits."""
    trials = [
        Trial(speaker(item.recording), item.recording.corpus, digits, to_floats(item.recording.samples))
        for item in items
        if (digits := digits_of(item.words))
    ]
    clips: dict[tuple[str, str], dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    for item, n in (place for places in single_words(items).values() for place in places):
        if item.words[n] in WORDS:
            owner = speaker(item.recording), f"{item.recording.corpus}-joined"
            clips[owner][SPOKEN[item.words[n]]].append(to_floats(cut(item, n, n + 1).samples))
    for (person, corpus), own in clips.items():
        for _ in range(len(own) if len(own) > 2 else 0):
            trials.append(joined(person, corpus, own, "".join(random.choices(list(own), k=LENGTH)), random))
    return trials


def rivals(digits: str, random: Random) -> dict[str, str]:
    """Prompts for which a recording of `digits` is a wrong answer, by what is wrong with it."""
    place = random.randrange(len(digits))
    other = random.choice([digit for digit in "0123456789" if digit != digits[place]])
    prompts = {
        "another prompt": f"{random.randrange(10**LENGTH):0{LENGTH}}",
        "one wrong digit": digits[:place] + other + digits[place + 1 :],
        "two swapped": digits[: place - 1] + digits[place] + digits[place - 1] + digits[place + 1 :]
        if place
        else digits[1::-1] + digits[2:],
        "one too many": digits[:place] + digits[place + 1 :],
        "one too few": digits[:place] + other + digits[place:],
    }
    return {fault: prompt for fault, prompt in prompts.items() if prompt != digits}
