"""One trait's scores: cosines, normalised against a cohort, as log-likelihood ratios."""

from collections.abc import Sequence

import numpy as np

from doorward.errors import BundleError
from doorward.identity.calibration import Calibration
from doorward.identity.cohort import Cohort, SNormVectors, snorm_vectors
from doorward.identity.conditions import split_conditions
from doorward.media.arrays import Floats, unit
from doorward.models.bundle import Bundle

_Samples = tuple[SNormVectors, Floats]
"""Pooled vectors, and the conditions in which each was recorded."""


class TraitScorer:
    """Scores probes against enrolled people by `kind`, "face" or "voice". Safe to share between threads."""

    def __init__(self, bundle: Bundle, kind: str, enrolments: Sequence[Floats] = ()) -> None:
        spec = bundle.spec(kind)
        self.kind = kind
        self.calibration = Calibration.read(spec)
        self._size: int = spec.output[-1]
        self._conditions = len(self.calibration.shift.shared)
        self._cohort = None
        if self.calibration.cohort_top:
            members = unit(bundle.array(f"{kind}_cohort").astype(np.float32))
            self._cohort = Cohort(members, self.calibration.cohort_top, self.calibration.cohort_least)
        self._enrolled = self._place(enrolments)

    def ratios(self, probe: Floats, seconds: float = 0.0) -> Floats:
        """The log-likelihood ratio for each enrolled person. A probe of several rows is pooled."""
        return self._ratio(self._scores(self._place([probe]), self._enrolled)[0], seconds)

    def between(self, a: Floats, b: Floats, seconds: float = 0.0) -> float:
        return float(self.against(a, [b], seconds)[0])

    def against(self, a: Floats, others: Sequence[Floats], seconds: float = 0.0) -> Floats:
        """What `between` gives for `a` and each of the others."""
        return self._ratio(self._scores(self._place([a]), self._place(others))[0], seconds)

    def pairs(self, a: Sequence[Floats], b: Sequence[Floats], seconds: Sequence[float]) -> list[float]:
        """What `between` gives for each pair, with two passes over the cohort in all."""
        scores = self._scores(self._place(a), self._place(b)).diagonal()
        return [float(self._ratio(*pair)) for pair in zip(scores, seconds, strict=True)]

    def floor(self, seconds: float = 0.0) -> float:
        return self.calibration.at(seconds).floor

    def _ratio(self, scores: Floats, seconds: float) -> Floats:
        scale = self.calibration.at(seconds)
        return scores * scale.slope + scale.offset

    def _scores(self, probes: _Samples, enrolled: _Samples) -> Floats:
        scores = probes[0].scores(enrolled[0])
        if self._conditions:
            scores -= self.calibration.shift.between(probes[1], enrolled[1])
        return scores

    def _place(self, samples: Sequence[Floats]) -> _Samples:
        vectors = np.empty((len(samples), self._size), np.float32)
        for row, sample in enumerate(samples):
            vector = np.asarray(sample, np.float32)
            if vector.ndim > 1:
                vector = np.add.reduce(vector)
            if len(vector) != self._size:
                raise BundleError(
                    f"a {self.kind} vector of {len(vector)} values is not from this bundle, "
                    f"whose vectors have {self._size}"
                )
            vectors[row] = vector
        vectors, conditions = split_conditions(unit(vectors), self._conditions)
        return snorm_vectors(vectors, self._cohort), conditions
