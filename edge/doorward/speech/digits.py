"""The digit check: how much worse the prompt explains the sound than its best rival does."""

import math
from collections.abc import Sequence

import numpy as np

from doorward.media.arrays import Floats

# The columns of the digit network: a CTC head for words, one for phonemes, and the odds of speech.
BLANK, ZERO, OH, OTHER = 0, 1, 11, 12
WORD_CLASSES, PHONEME_CLASSES = 13, 40
ACTIVITY = WORD_CLASSES + PHONEME_CLASSES
OUTPUTS = ACTIVITY + 1
BLANK_COST, OTHER_COST = 2, 3
"""In log odds. CTC leans to blanks, which would hide an extra digit, and takes accents for other words."""


def excess_path_cost(logits: Floats, labels: Sequence[int]) -> float:
    """The log odds of the best CTC path of all against the best that spells `labels`: 0 if they are one."""
    costs = logits.max(axis=1, keepdims=True) - logits
    # A run of certain blanks acts as one.
    certain = costs[:, 1:].min(axis=1) > 10
    costs = costs[np.concatenate([[True], ~(certain[1:] & certain[:-1])])[: len(costs)]]
    inside, after = [math.inf] * len(labels), [0.0] + [math.inf] * len(labels)
    for blank, *spoken in costs[:, [BLANK, *labels]].tolist():
        for n in reversed(range(len(labels))):
            direct = inside[n - 1] if n and labels[n] != labels[n - 1] else math.inf
            after[n + 1] = min(after[n + 1], inside[n]) + blank
            inside[n] = min(inside[n], after[n], direct) + spoken[n]
        after[0] += blank
    return min(after[-1:] + inside[-1:])


def _words(rows: Floats) -> Floats:
    words = rows[:, :WORD_CLASSES].copy()
    words[:, ZERO] = np.maximum(words[:, ZERO], words[:, OH])
    words[:, OH] = -np.inf
    words[:, BLANK] -= BLANK_COST
    words[:, OTHER] -= OTHER_COST
    return words


def prompt_cost(rows: Floats, digits: str) -> float:
    """0 if the sound is most likely these digits and no other word. "Oh" is a zero."""
    return excess_path_cost(_words(rows), [ZERO + int(digit) for digit in digits])


def count_digits(rows: Floats) -> int:
    best = rows[:, :WORD_CLASSES].argmax(axis=1)
    words = best[np.diff(best, prepend=BLANK) != 0]
    return int(np.count_nonzero((words != BLANK) & (words != OTHER)))
