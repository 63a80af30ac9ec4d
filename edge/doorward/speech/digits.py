"""The digit check: how much worse the prompt explains the sound than its best rival does."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from doorward.media.arrays import Floats

# The columns of the digit network: a CTC head for words, one for phonemes, and the odds of speech.
BLANK, ZERO, OH, OTHER = 0, 1, 11, 12
WORD_CLASSES, PHONEME_CLASSES = 13, 40
ACTIVITY = WORD_CLASSES + PHONEME_CLASSES
OUTPUTS = ACTIVITY + 1
BLANK_COST, OTHER_COST = 5, 5
"""In log odds. CTC leans to blanks, which would hide an extra digit, and takes accents for other words."""
LOW_BLANK_COST = 1
"""Dear blanks make it cheap to hear a digit that was not said, so a reply must pass with cheap ones too."""
OTHER_MARGIN = 2
"""A word is surely no digit if it beats every digit by this much."""
WORD_STEPS = 12
"""No digit's sound begins longer than this before the step that names it."""
OKAY_STEPS = 8
"""An "oh" with another word this soon after it is the start of "okay"."""


def excess_path_cost(logits: Floats, labels: Sequence[int]) -> float:
    """The log odds of the best CTC path of all against the best that spells `labels`: 0 if they are one."""
    # totals[n, t] is the cost of staying in class n for the first t steps, so each stay is a difference.
    totals = np.zeros((len(labels) + 1, len(logits) + 1))
    np.cumsum(logits.max(axis=1) - logits.T[[BLANK, *labels]], axis=1, out=totals[:, 1:])
    # The least cost of the first t steps, ending inside the latest label, or in blanks after it.
    inside, after = np.full(len(logits) + 1, math.inf), totals[0].copy()
    for n, total in enumerate(totals[1:]):
        entering = after if n and labels[n] == labels[n - 1] else np.minimum(after, inside)
        inside[1:] = total[1:] + np.minimum.accumulate(entering - total)[:-1]
        after[0], after[1:] = math.inf, totals[0, 1:] + np.minimum.accumulate(inside - totals[0])[:-1]
    return float(min(after[-1], inside[-1]))


def _words(rows: Floats, blank_cost: float) -> Floats:
    words = rows[:, :WORD_CLASSES].copy()
    words[:, ZERO] = np.maximum(words[:, ZERO], words[:, OH])
    words[:, OH] = -np.inf
    words[:, BLANK] -= blank_cost
    words[:, OTHER] -= OTHER_COST
    return words


def prompt_cost(rows: Floats, digits: str) -> float:
    """0 if the sound is most likely these digits and no other word. "Oh" is a zero."""
    labels = [ZERO + int(digit) for digit in digits]
    return max(excess_path_cost(_words(rows, cost), labels) for cost in (BLANK_COST, LOW_BLANK_COST))


def count_digits(rows: Floats) -> int:
    """The "oh" that begins "okay" is not one."""
    best = rows[:, :WORD_CLASSES].argmax(axis=1)
    words = [word for word, _ in groupby(best.tolist()) if word != BLANK]
    return sum(word != OTHER and (word, after) != (OH, OTHER) for word, after in pairwise([*words, BLANK]))


def digit_span(rows: Floats) -> tuple[int, int]:
    """The first step of the digits and the one after their last, without "okay" before or "please" after.

    Only what is surely no digit is left out. Each cut is at the step that is least like speech.
    """
    other, blank, activity = rows[:, OTHER], rows[:, BLANK], rows[:, ACTIVITY]
    others = np.flatnonzero(other > blank)
    other = other - OTHER_MARGIN
    rival = np.maximum(other, blank - BLANK_COST)
    np.maximum(rival[1:], other[:-1], out=rival[1:])
    np.maximum(rival[:-1], other[1:], out=rival[:-1])
    digit = rows[:, ZERO:OH].max(axis=1) > rival
    for step in np.flatnonzero(rows[:, OH] > rival).tolist():
        digit[step] |= not np.any((others > step) & (others <= step + OKAY_STEPS))
    if not len(steps := np.flatnonzero(digit)):
        return 0, len(rows)
    first, last = int(steps[0]), int(steps[-1])
    start = int(others[others < first].max(initial=max(-1, first - WORD_STEPS - 1))) + 1
    if 0 < start < first:
        start += int(activity[start:first].argmin())
    end = int(others[others > last + 2].min(initial=len(rows)))
    if end < len(rows):
        end = last + 3 + int(activity[last + 3 : end + 1].argmin())
    return start, end
