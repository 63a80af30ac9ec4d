"""The texture network's examples: real faces, real prints, and simulated prints of the real faces."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np

from doorward.bundle import Bundle
from doorward.errors import InputError
from doorward.vision import texture
from doorward.vision.detect import FaceFinder, central
from doorward_training import cache, manifest, photos
from doorward_training.liveness import nuaa, recapture
from doorward_training.manifest import Sample

MOST_PICTURES = 6000
"""Of one source, spread evenly over it."""
LEAST_EYE_DISTANCE = 20
VARIANTS = 4
VALIDATION_SHARE = 0.2
LEAST_PRINTED = 20
"""With real prints of fewer people than this, none can be spared for validation."""


class Kind(IntEnum):
    PAIRED = 0
    """A live face from a source that has prints too."""
    PRINT = 1
    PORTRAIT = 2
    SIMULATED = 3


LIVE = Kind.PAIRED, Kind.PORTRAIT


def read(sources: Sequence[Path]) -> list[Sample]:
    """A picture shows a print if its session is `print`. Of NUAA, only the training lists are ever read."""
    samples = []
    for source in map(Path, sources):
        folder = source.parent if source.name == manifest.INDEX else source
        found = nuaa.read(folder, "train") if nuaa.is_in(folder) else manifest.read([source])
        samples += found[:: -(-len(found) // MOST_PICTURES)]
    return samples


def prepare(sources: Sequence[Path], bundle: Path | None = None) -> tuple[cache.Arrays, cache.Arrays]:
    """For training and for validation: `crops`, `kinds`, `people`, and whether each is `plain`, as taken."""
    samples = read(sources)
    recipe = texture.VIEW, VARIANTS, [(sample.person, sample.session) for sample in samples]
    data = cache.kept("liveness", (s.path for s in samples), recipe, lambda: _examples(samples, bundle))
    held = np.array([manifest.is_held_out(person, VALIDATION_SHARE) for person in data["people"]], bool)
    printed = np.unique(data["people"][data["kinds"] == Kind.PRINT])
    if len(printed) < LEAST_PRINTED:
        held &= ~np.isin(data["people"], printed)
    if held.all() or not held.any():
        count = len(set(data["people"]))
        raise InputError(f"too few people to train and validate on: {count} with a clear face. Add portraits")
    training, validation = ({name: array[who] for name, array in data.items()} for who in (~held, held))
    return training, validation


def _examples(samples: Sequence[Sample], bundle: Path | None) -> cache.Arrays:
    finder, rng = FaceFinder.of(Bundle.open(bundle)), np.random.default_rng(0)
    paired = {sample.corpus for sample in samples if sample.session == nuaa.PRINT}
    rows, stages = [], []
    for sample, grey in photos.pictures(samples, "cropping"):
        if not (faces := finder.find(grey)):
            continue
        face = central(faces, grey.shape)
        if face.eye_distance < LEAST_EYE_DISTANCE:
            continue
        person = f"{sample.corpus}/{sample.person or sample.path.name}"
        live = Kind.PAIRED if sample.corpus in paired else Kind.PORTRAIT
        kind = Kind.PRINT if sample.session == nuaa.PRINT else live
        rows.append((texture.crop(grey, face.pose), kind, person, True))
        stage = recapture.staged(grey, face)
        rows += [(recapture.example(stage, rng), kind, person, False) for _ in range(VARIANTS)]
        if kind in LIVE:
            stages.append(stage)
            backs = [stages[n] for n in rng.integers(len(stages), size=VARIANTS // 2)]
            copies = [recapture.example(stage, rng, behind) for behind in backs]
            rows += [(crop, Kind.SIMULATED, person, False) for crop in copies]
    names = "crops", "kinds", "people", "plain"
    return {name: np.array([row[column] for row in rows]) for column, name in enumerate(names)}
