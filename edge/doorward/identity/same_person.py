"""Telling whether samples that should be of one person are of two."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from doorward.identity.matcher import Matcher
from doorward.identity.trait import TraitScorer
from doorward.media.arrays import Floats, unit

TWO_PEOPLE = -2.0
"""Under this log-likelihood ratio, two groups of samples are taken to be of different people."""
ODD_VIEWS = 1
"""So many views of a face may look like someone else: one may be a hand or a blur."""


class FaceContinuity:
    """Holds later views of a face against the first."""

    def __init__(self, matcher: Matcher, first: Floats) -> None:
        self._matcher, self._first, self._odd = matcher, first, 0

    def still(self, *views: Floats) -> bool:
        """Once false, it stays so."""
        self._odd += self._matcher.same_faces(self._first, views).count(False)
        return self._odd <= ODD_VIEWS


def strangers(trait: TraitScorer, vectors: Floats, least: float = TWO_PEOPLE) -> list[int]:
    """The rows of another person than the rest, if there are any. Voice rows are as long as their speech."""
    ratio, apart = least_alike(trait, vectors)
    return (
        [] if ratio >= least else np.flatnonzero(apart if 2 * apart.sum() <= len(apart) else ~apart).tolist()
    )


def least_alike(trait: TraitScorer, vectors: Floats) -> tuple[float, NDArray[np.bool_]]:
    """The split in two that looks most like two people, and its log-likelihood ratio."""
    if not (splits := list(_splits(unit(vectors)))):
        return np.inf, np.zeros(len(vectors), bool)
    a, b = [vectors[apart].sum(axis=0) for apart in splits], [vectors[~apart].sum(axis=0) for apart in splits]
    ratios = trait.pairs(a, b, [_seconds(trait, vectors[apart], vectors[~apart]) for apart in splits])
    return min(zip(ratios, splits, strict=True), key=lambda pair: pair[0])


def between(trait: TraitScorer, a: Floats, b: Floats) -> float:
    return trait.between(a, b, _seconds(trait, a, b))


def _seconds(trait: TraitScorer, a: Floats, b: Floats) -> float:
    return min(float(np.linalg.norm(rows, axis=1).sum()) for rows in (a, b)) if trait.kind == "voice" else 0


def _splits(vectors: Floats) -> Iterator[NDArray[np.bool_]]:
    """Each sample against the rest, and the two camps around the least alike pair.

    The first alone would miss two samples each of two people: every one has a match among the rest.
    """
    if len(vectors) < 2:
        return
    yield from np.eye(len(vectors), dtype=bool)[::-1]
    cosines = vectors @ vectors.T
    first, second = np.unravel_index(cosines.argmin(), cosines.shape)
    camp = cosines[second] > cosines[first]
    if camp.any() and not camp.all():
        yield camp
