"""The second paper's score fusion: Equation 17 for each trait, then the sum rule."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from doorward.media.arrays import Floats


@dataclass(frozen=True)
class Posterior:
    """P(genuine | score) = p(score | genuine) / (p(score | genuine) + p(score | impostor)).

    Each density is a normal one, as (mean, deviation). Higher scores are better matches.
    """

    genuine: tuple[float, float]
    impostor: tuple[float, float]

    @classmethod
    def fit(cls, genuine: Floats, impostor: Floats) -> "Posterior":
        first, second = ((float(s.mean()), float(s.std()) + 1e-9) for s in (genuine, impostor))
        return cls(first, second)

    def __call__(self, scores: Floats) -> Floats:
        # Far enough out, the wider density wins on both sides. Equation 16 wants a monotonic function,
        # so the score stops at the turning point.
        (high, genuine_width), (low, impostor_width) = self.genuine, self.impostor
        excess = genuine_width**2 - impostor_width**2
        if excess:
            turn = (low * genuine_width**2 - high * impostor_width**2) / excess
            scores = np.maximum(scores, turn) if excess > 0 else np.minimum(scores, turn)
        return expit(norm.logpdf(scores, *self.genuine) - norm.logpdf(scores, *self.impostor))


def sum_rule(face: Floats, voice: Floats) -> Floats:
    return (face + voice) / 2
