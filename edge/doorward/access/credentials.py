"""A resident's PIN or card, which stands in for their voice and never for their face."""

import re
import secrets
import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import Self

from doorward.errors import InputError

PIN_DIGITS = range(6, 9)
CARD_EXAMPLE = 'Write it as facility and number, like "123,45678", or as one decimal number'


class CredentialKind(StrEnum):
    PIN = "pin"
    CARD = "card"

    @property
    def label(self) -> str:
        return "PIN" if self is CredentialKind.PIN else "card"


@dataclass(frozen=True)
class Credential:
    """Neither its repr nor any error shows the digits."""

    kind: CredentialKind
    digits: str = field(repr=False)

    @classmethod
    def pin(cls, text: str) -> Self:
        """A PIN that an owner has chosen."""
        digits = _plain(text)
        if not re.fullmatch("[0-9]+", digits) or len(digits) not in PIN_DIGITS:
            raise InputError(f"a PIN has {PIN_DIGITS[0]} to {PIN_DIGITS[-1]} digits, and nothing else")
        if _guessable(digits):
            raise InputError("that PIN is among the first that anyone would try. Avoid runs and repeats")
        return cls(CredentialKind.PIN, digits)

    @classmethod
    def card(cls, text: str) -> Self:
        """A card by the number that its reader sends: the frame's data bits, without the two of parity."""
        if parts := re.fullmatch("(?:([0-9]{1,5})[,:])?([0-9]{1,10})", _plain(text)):
            facility, number = int(parts[1] or 0), int(parts[2])
            if 0 < (value := (facility << 16) + number) < 2**32 and (parts[1] is None or number < 2**16):
                return cls(CredentialKind.CARD, str(value))
        raise InputError(f"that is not the number of a 26-bit or 34-bit card. {CARD_EXAMPLE}")


def random_digits(count: int) -> str:
    return f"{secrets.randbelow(10**count):0{count}}"


def random_pin() -> Credential:
    while _guessable(digits := random_digits(PIN_DIGITS[0])):
        pass
    return Credential(CredentialKind.PIN, digits)


def _plain(text: str) -> str:
    """Without spaces, and with a phone's full-width digits as plain ones."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def _guessable(digits: str) -> bool:
    """A run such as 123456 or 987654, or a repeat such as 111111, 121212 or 123123."""
    steps = {(int(second) - int(first)) % 10 for first, second in pairwise(digits)}
    return steps in ({1}, {9}) or bool(re.fullmatch(r"(.{1,3})\1+", digits))
