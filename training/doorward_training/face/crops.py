"""Training faces, found and aligned by the door's own code."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.media.arrays import Grey
from doorward.models.bundle import Bundle, digest
from doorward.vision import align
from doorward.vision.detect import FaceFinder, central
from doorward_training import cache, manifest
from doorward_training.manifest import Sample
from doorward_training.photos import pictures

VALIDATION_SHARE = 0.05
LEAST_VALIDATION_PEOPLE = 40
MOST_VALIDATION_CROPS = 4500


@dataclass(frozen=True)
class Crops:
    grey: Grey
    people: NDArray[np.str_]
    """As `corpus/person`."""
    sessions: NDArray[np.str_]

    def __getitem__(self, chosen: Any) -> "Crops":
        return Crops(self.grey[chosen], self.people[chosen], self.sessions[chosen])

    @property
    def corpora(self) -> NDArray[np.str_]:
        return np.char.partition(self.people, "/")[:, 0]


def prepare(sources: Sequence[Path], view: align.CropGeometry, bundle: Bundle) -> Crops:
    """A picture in which no face is found is left out."""
    finder = [digest(bundle.files[f"{name}.tflite"]) for name in ("detector", "landmarks")]
    parts = []
    for _, group in groupby(manifest.read(sources), key=lambda sample: sample.corpus):
        samples = list(group)
        if nameless := next((sample for sample in samples if not sample.person), None):
            raise InputError(f"{nameless.path} has no person. Use a folder per person, or a person column")
        recipe = view, finder, [(s.corpus, s.person, s.session) for s in samples]
        parts.append(
            cache.kept("faces", (s.path for s in samples), recipe, partial(_crop, samples, view, bundle))
        )
    return Crops(*(np.concatenate([part[name] for part in parts]) for name in ("grey", "people", "sessions")))


def validation_share(crops: Crops) -> float:
    return min(0.4, max(VALIDATION_SHARE, LEAST_VALIDATION_PEOPLE / len(set(crops.people.tolist()))))


def split(crops: Crops, share: float) -> tuple[Crops, Crops]:
    """Training crops, and other people's to validate on. People named `family/member` stay together."""
    people = crops.people.tolist()
    counts = Counter(people)
    unseen = {
        person
        for person in counts
        for corpus, family, *_ in [person.split("/")]
        if manifest.only_validates(corpus) or manifest.is_held_out(family, share)
    }
    enough = max(2, min(6, int(np.median(list(counts.values())))))
    usable = [person for person in sorted(unseen) if counts[person] >= enough]
    if len(usable) < 2 or len(counts) - len(unseen) < 2:
        raise InputError(f"too few people to train and validate on: {len(counts)}, with 2 or more faces each")
    most = max(enough, MOST_VALIDATION_CROPS // len(usable))
    validation = np.concatenate([np.flatnonzero(crops.people == person)[:most] for person in usable])
    return crops[np.array([person not in unseen for person in people])], crops[validation]


def _crop(samples: Sequence[Sample], view: align.CropGeometry, bundle: Bundle) -> cache.Arrays:
    finder = FaceFinder.of(bundle)
    found = [
        (align.crop(grey, central(faces, grey.shape).landmarks, view), f"{s.corpus}/{s.person}", s.session)
        for s, grey in pictures(samples, f"aligning {samples[0].corpus}")
        if (faces := finder.find(grey))
    ]
    if not found:
        raise InputError(f"no face was found in the {len(samples)} pictures of {samples[0].corpus}")
    return dict(zip(("grey", "people", "sessions"), map(np.array, zip(*found, strict=True)), strict=True))
