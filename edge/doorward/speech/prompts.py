"""The digits that the door asks for."""

import secrets
from itertools import combinations, pairwise
from random import Random

WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
LENGTH = 4
_UNPREDICTABLE = secrets.SystemRandom()
_COUNTING = {(1, 1), (1, 2), (2, 1), (9, 9), (9, 8), (8, 9)}


def is_run(digits: str) -> bool:
    """Whether someone counting up or down would say these digits on the way, if one of them were misheard."""
    steps = (((b - a) % 10, (c - b) % 10) for a, b, c in combinations(map(int, digits), 3))
    return not _COUNTING.isdisjoint(steps)


def draw(random: Random = _UNPREDICTABLE) -> str:
    """One of 5,450 prompts: no run, and no digit twice in a row, which people shorten to "double four"."""
    while True:
        digits = f"{random.randrange(10**LENGTH):0{LENGTH}}"
        if not is_run(digits) and all(a != b for a, b in pairwise(digits)):
            return digits
