"""What a listener heard."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from doorward.media.arrays import Floats
from doorward.speech.advice import SpeechAdvice
from doorward.speech.digits import count_digits, prompt_cost
from doorward.speech.silence import HOP

MIN_SECONDS = 0.5
MAX_CLIPPED_SHARE = 0.08


@dataclass(frozen=True, eq=False)
class Utterance:
    """`start` and `end` are in seconds from the first sample fed, and `samples` are those between them."""

    embedding: Floats | None = None
    speech_seconds: float = 0.0
    start: float = 0.0
    end: float = 0.0
    samples: Floats = field(default_factory=lambda: np.zeros(0, np.float32), repr=False)
    rows: Floats | None = field(default=None, repr=False)
    """The digit network's output."""
    max_prompt_cost: float = 0.0
    cut_off: bool = False
    known_costs: dict[str, float] = field(default_factory=dict, repr=False)
    """Those of `prompt_cost` that the listener has already worked out."""

    def prompt_cost(self, digits: str) -> float:
        """The log odds against the speech being just these digits, in this order."""
        if self.rows is None or self.cut_off or not (digits.isascii() and digits.isdigit()):
            return float("inf")
        return self.known_costs[digits] if digits in self.known_costs else prompt_cost(self.rows, digits)

    def says(self, digits: str) -> bool:
        return self.prompt_cost(digits) <= self.max_prompt_cost

    @property
    def digit_count(self) -> int:
        return 0 if self.rows is None else count_digits(self.rows)

    @property
    def has_digits(self) -> bool:
        return self.digit_count > 0

    @cached_property
    def advice(self) -> SpeechAdvice | None:
        """Why this is no basis for a decision, if it isn't."""
        if self.embedding is None:
            return SpeechAdvice.NO_SPEECH
        if self.cut_off:
            return SpeechAdvice.TOO_LONG
        if self.speech_seconds < MIN_SECONDS:
            return SpeechAdvice.TOO_SHORT
        level = np.abs(self.samples[::3])
        peak = level.max()
        if peak > 0.9 and np.count_nonzero(level > 0.85 * peak) > MAX_CLIPPED_SHARE * len(level):
            return SpeechAdvice.CLIPPED
        return None

    @cached_property
    def loudness(self) -> Floats:
        """Decibels below full scale, for each 10 ms of `samples`."""
        frames = self.samples[: len(self.samples) // HOP * HOP].reshape(-1, HOP)
        return 10 * np.log10(frames.var(axis=1) + np.float32(1e-12))
