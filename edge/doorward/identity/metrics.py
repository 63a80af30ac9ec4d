"""Error rates of scores that are higher for a better match. A score above the threshold is accepted."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from doorward.errors import InputError
from doorward.media.arrays import Floats

Weights = NDArray[Any] | None


class Curve:
    """Trials sorted once, so that their error rates can be had cheaply under many weightings."""

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None:
        genuine, impostor = np.ravel(genuine), np.ravel(impostor)
        if not len(genuine) or not len(impostor):
            raise InputError("error rates need both genuine and impostor trials")
        self.thresholds, ranks = np.unique(np.concatenate([genuine, impostor]), return_inverse=True)
        self._genuine, self._impostor = ranks[: len(genuine)], ranks[len(genuine) :]

    def rates(
        self, genuine_weights: Weights = None, impostor_weights: Weights = None
    ) -> tuple[Floats, Floats]:
        """The false-accept and the false-reject rate at each of `thresholds`."""
        return 1 - self._up_to(self._impostor, impostor_weights), self._up_to(self._genuine, genuine_weights)

    def eer(self, genuine_weights: Weights = None, impostor_weights: Weights = None) -> float:
        return float(np.maximum(*self.rates(genuine_weights, impostor_weights)).min())

    def _up_to(self, ranks: NDArray[Any], weights: Weights) -> Floats:
        counts = np.bincount(ranks, weights, len(self.thresholds)).cumsum()
        return counts / (counts[-1] or 1)


def det_curve(genuine: ArrayLike, impostor: ArrayLike) -> tuple[Floats, Floats]:
    """False-accept and false-reject rates, from the lowest threshold to the highest."""
    return Curve(genuine, impostor).rates()


def eer(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The equal error rate, from 0 to 1: the least that the larger of the two rates can be."""
    return Curve(genuine, impostor).eer()


def threshold_at(impostor: ArrayLike, rate: ArrayLike, weights: Weights = None) -> Floats:
    """The lowest score that at most `rate` of the impostors exceed."""
    impostor = np.ravel(impostor)
    order = np.argsort(impostor)[::-1]
    above = np.cumsum(np.ones(len(order)) if weights is None else weights[order])
    allowed = np.searchsorted(above, np.asarray(rate) * above[-1] * (1 + 1e-12), side="right")
    return impostor[order[np.minimum(allowed, len(order) - 1)]]


def frr_at_far(genuine: ArrayLike, impostor: ArrayLike, rate: float) -> float:
    return float(np.mean(np.asarray(genuine) <= threshold_at(impostor, rate)))


def pair_scores(vectors: Floats, people: Sequence[str]) -> tuple[Floats, Floats]:
    """The genuine and the impostor cosines among all pairs of unit vectors."""
    first, second = np.triu_indices(len(vectors), 1)
    labels = np.unique(np.asarray(people), return_inverse=True)[1]
    scores, same = (vectors @ vectors.T)[first, second], labels[first] == labels[second]
    return scores[same], scores[~same]


def bootstrap(
    people: ArrayLike, statistic: Callable[[NDArray[Any]], float], rounds: int = 200, seed: int = 0
) -> Floats:
    """`statistic` in each round of drawing people with replacement.

    It gets a weight for each entry of `people`: the number of times that this person was drawn.
    """
    names, labels = np.unique(np.asarray(people), return_inverse=True)
    return np.array([statistic(counts[labels]) for counts in draws(len(names), rounds, seed)])


def draws(people: int, rounds: int, seed: int) -> NDArray[Any]:
    """How often each person is drawn, with a row for each round."""
    return np.random.default_rng(seed).multinomial(people, np.full(people, 1 / people), rounds)


def interval(values: ArrayLike, confidence: float = 0.95) -> tuple[float, float]:
    """The central percentile interval of bootstrap values."""
    low, high = np.quantile(np.asarray(values), [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
