"""A build against the float model on validation people, and the gate that it must pass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.identity import metrics
from doorward.media.arrays import Floats
from doorward_converters import trials
from doorward_training.heldout import HeldOut

LEAST_COSINE = 0.99
MOST_RISE = 0.1


@dataclass(frozen=True)
class Validation:
    """Errors run from 0 to 1: an encoder's EER, or another model's own measure."""

    people: int
    samples: int
    float_error: float
    error: float
    excess: tuple[float, float]
    """The error, less 1.1 times the float error: a 90% interval by a paired bootstrap over people."""
    cosine: float | None = None
    """Encoders: the mean cosine to the float embedding."""

    def faults(self) -> list[str]:
        """Why the gate refuses this build, if it does."""
        found = []
        if self.cosine is not None and not self.cosine >= LEAST_COSINE:
            found.append(f"its mean cosine to the float embedding is {self.cosine:.4f}, under {LEAST_COSINE}")
        if not self.excess[0] <= 0:
            found.append(
                f"its error rose from {self.float_error:.2%} to {self.error:.2%}, by more than a tenth"
            )
        return found


def validate(held_out: HeldOut, exact: Floats, rounded: Floats) -> Validation:
    """Compare what `held_out.measure` gave for the float model and for a quantized build."""
    if not len(held_out.people):
        raise InputError("the validation set is empty: nobody in the data was kept out of training")
    before, after = _errors(held_out, exact, rounded)
    excess = metrics.bootstrap(held_out.people, lambda drawn: after(drawn) - (1 + MOST_RISE) * before(drawn))
    everyone = np.ones(len(held_out.people))
    return Validation(
        people=len(set(held_out.people)),
        samples=len(held_out.people),
        float_error=before(everyone),
        error=after(everyone),
        excess=metrics.interval(excess, 0.9),
        cosine=float((exact * rounded).sum(axis=1).mean()) if exact.ndim == 2 else None,
    )


def _errors(held_out: HeldOut, *builds: Floats) -> list[Callable[[NDArray[Any]], float]]:
    """For each build, its error as a function of the samples' weights."""

    def mean(errors: Floats) -> Callable[[NDArray[Any]], float]:
        return lambda weights: float(np.average(errors, weights=weights))

    if builds[0].ndim == 1:
        return [mean(errors) for errors in builds]
    drawn = trials.draw(held_out.people, held_out.corpora, held_out.sessions, enrolled=3)
    same, other = drawn.genuine, ~drawn.genuine
    owner, claimed, probe = drawn.probe[same], drawn.claimed[other], drawn.probe[other]
    genuine_weight, impostor_weight = drawn.weight[same], drawn.weight[other]

    def eer(vectors: Floats) -> Callable[[NDArray[Any]], float]:
        scores = drawn.scores(vectors).round(4)
        curve = metrics.Curve(scores[same], scores[other])
        return lambda w: curve.eer(genuine_weight * w[owner], impostor_weight * w[claimed] * w[probe])

    return [eer(vectors) for vectors in builds]
