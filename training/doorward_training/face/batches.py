"""Training batches: two changed pictures each of random people."""

import cmath
from typing import Any

import cv2
import numpy as np

from doorward.media.arrays import Grey
from doorward.vision import align
from doorward_training import imaging
from doorward_training.face.crops import Crops
from doorward_training.face.outdoors import outdoors

MORPHS = 0.5
"""With a teacher, this share of pictures blends two people into a new one, whom only the teacher knows."""


class Pairs:
    def __init__(self, crops: Crops, count: int, morphs: bool) -> None:
        self._grey, self.count, self._morphs = crops.grey, count, MORPHS if morphs else 0.0
        _, self._labels, self._sizes = np.unique(crops.people, return_inverse=True, return_counts=True)
        self.people = len(self._sizes)
        self._by_person = np.argsort(self._labels, kind="stable")
        self._starts = np.cumsum(self._sizes) - self._sizes

    def __call__(self, rng: np.random.Generator) -> tuple[Any, ...]:
        """Crops, labels, and 0 for a morph, else 1. The batch reversed holds each picture's partner."""
        place = rng.integers(len(self._labels), size=self.count)
        person = self._labels[self._by_person[place]]
        start, size = self._starts[person], self._sizes[person]
        partner = start + (place - start + rng.integers(1, np.maximum(size, 2))) % size
        chosen = self._by_person[np.concatenate([place, partner[::-1]])]
        morph = rng.random(len(chosen)) < self._morphs
        crops = [self._changed(n, blend, rng) for n, blend in zip(chosen, morph, strict=True)]
        return np.stack(crops), self._labels[chosen].astype(np.int32), (~morph).astype(np.float32)

    def some_of_each(self, count: int) -> Grey:
        """So many unchanged crops for each label, repeated if it has fewer."""
        return self._grey[self._by_person[self._starts[:, None] + np.arange(count) % self._sizes[:, None]]]

    def _changed(self, n: int, morph: bool, rng: np.random.Generator) -> Grey:
        grey = self._grey[n]
        if morph:
            share = rng.uniform(0.2, 0.5)
            grey = cv2.addWeighted(grey, 1 - share, self._grey[rng.integers(len(self._grey))], share, 0)
        mirrored, moved, zoom, roll, x, y = rng.uniform(-1, 1, 6).tolist()
        if mirrored > 0:
            grey = cv2.flip(grey, 1)
        if moved > 0:
            step, middle = cmath.exp(0.05 * complex(zoom, roll)), complex(1, 1) * (len(grey) - 1) / 2
            grey = align.sample(grey, step, middle * (1 - step) + 1.5 * complex(x, y), len(grey))
        return outdoors(imaging.degrade(grey, rng), rng)
