"""What comes from the keypad, the card reader and the bell button, and how keys add up to an entry."""

import math
from dataclasses import dataclass, field

from doorward.access.codes import CODE_DIGITS
from doorward.access.credentials import Credential

CLEAR, ENTER = "*", "#"
KEYS = "0123456789" + CLEAR + ENTER
PAUSE_SECONDS = 10.0
"""Digits are forgotten after this long without a key, so that nobody finishes another's entry."""


@dataclass(frozen=True)
class KeyPressed:
    key: str = field(repr=False)
    time: float


@dataclass(frozen=True)
class CardShown:
    card: Credential
    time: float


@dataclass(frozen=True)
class BellPressed:
    time: float


PanelEvent = KeyPressed | CardShown | BellPressed


class KeyBuffer:
    """Only the Enter key ends an entry. No run of digits is searched for a code, so one entry is one try."""

    def __init__(self) -> None:
        self._digits, self._pressed_at = "", -math.inf

    def press(self, pressed: KeyPressed) -> str | None:
        """Gives the digits of a finished entry. One that is too long stays too long."""
        digits = self._digits if pressed.time - self._pressed_at <= PAUSE_SECONDS else ""
        self._pressed_at = pressed.time
        self._digits = "" if pressed.key in (CLEAR, ENTER) else (digits + pressed.key)[: CODE_DIGITS + 1]
        return digits if digits and pressed.key == ENTER else None
