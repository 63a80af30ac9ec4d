"""Adaptive symmetric normalisation: a vector that is near many strangers must be nearer still to match.

That is what a shared microphone or a poor picture does to a vector.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from doorward.media.arrays import Floats

UNBOUNDED = (-1.0, 0.01)


@dataclass(frozen=True, eq=False)
class SNormVectors:
    """Unit vectors (n, d), each with the line that turns a cosine into its half of the score."""

    vectors: Floats
    gain: Floats
    shift: Floats

    def scores(self, enrolled: "SNormVectors") -> Floats:
        """A row for each of these vectors, a column for each of `enrolled`."""
        cosines = self.vectors @ enrolled.vectors.T
        return cosines * (self.gain[:, None] + enrolled.gain) - (self.shift[:, None] + enrolled.shift)


@dataclass(frozen=True, eq=False)
class Cohort:
    vectors: Floats
    top: int
    least: Sequence[float] = UNBOUNDED
    """Of the nearest cosines' mean and spread. Without it, being unlike the whole cohort would raise scores,
    and everyone at a new camera is."""

    def nearest(self, cosines: Floats) -> tuple[Floats, Floats]:
        """The mean and the spread of each row's `top` highest."""
        nearest = np.partition(cosines, -self.top, axis=1)[:, -self.top :]
        mean = np.add.reduce(nearest, axis=1) / self.top
        apart = nearest - mean[:, None]
        return mean, np.sqrt(np.add.reduce(apart * apart, axis=1) / self.top)


def snorm_vectors(vectors: Floats, cohort: Cohort | None) -> SNormVectors:
    """Without a cohort, scores are plain cosines."""
    if cohort is None:
        return SNormVectors(
            vectors, np.full(len(vectors), 0.5, np.float32), np.zeros(len(vectors), np.float32)
        )
    mean, spread = cohort.nearest(vectors @ cohort.vectors.T)
    gain = 0.5 / np.maximum(spread, cohort.least[1])
    return SNormVectors(vectors, gain, np.maximum(mean, cohort.least[0]) * gain)
