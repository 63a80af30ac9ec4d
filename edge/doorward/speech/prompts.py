"""The digits that the door asks for."""

import secrets
from itertools import pairwise

WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
LENGTH = 4


def is_run(digits: str) -> bool:
    """Whether someone counting up or down would say these digits on the way."""
    steps = {(int(b) - int(a)) % 10 for a, b in pairwise(digits)}
    return steps in ({1}, {9})


def draw() -> str:
    """One of 7,270 prompts: no run, and no digit twice in a row, which people shorten to "double four"."""
    while True:
        digits = f"{secrets.randbelow(10**LENGTH):0{LENGTH}}"
        if not is_run(digits) and all(a != b for a, b in pairwise(digits)):
            return digits
