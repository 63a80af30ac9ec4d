"""The texture network's examples: real faces, real prints, and simulated prints of the real faces."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np
from tqdm import tqdm

from doorward.errors import InputError
from doorward.media.arrays import Grey
from doorward.models.bundle import Bundle, digest
from doorward.vision import texture
from doorward.vision.detect import FaceFinder, central
from doorward_training import cache, manifest, photos
from doorward_training.liveness import backdrops, nuaa, recapture
from doorward_training.manifest import Sample
from doorward_training.teacher import Segmenter

MOST_PICTURES = 8000
"""Of one source, spread evenly over it."""
LEAST_EYE_DISTANCE = 20
VALIDATION_BACKDROPS = 400
VALIDATION_SHARE = 0.2
LEAST_PRINTED = 20
"""With real prints of fewer people than this, none can be spared for validation."""


class Kind(IntEnum):
    PAIRED = 0
    """A live face from a source that has prints too."""
    PRINT = 1
    PORTRAIT = 2
    SIMULATED = 3
    PORCH = 4
    """A live face before a backdrop that was put there."""


LIVE = Kind.PAIRED, Kind.PORTRAIT, Kind.PORCH


def read(sources: Sequence[Path]) -> list[Sample]:
    """A picture shows a print if its session is `print`. Of NUAA, only the training lists are ever read."""
    samples = []
    for source in map(Path, sources):
        folder = source.parent if source.name == manifest.INDEX else source
        found = nuaa.read(folder, "train") if nuaa.is_in(folder) else manifest.read([source])
        samples += found[:: -(-len(found) // MOST_PICTURES)]
    return samples


def prepare(sources: Sequence[Path], bundle: Path | None = None) -> tuple[cache.Arrays, cache.Arrays]:
    """For training and for validation: `stages`, `crops` as the door would cut them, `kinds` and `people`."""
    samples = read(sources)
    recipe = texture.VIEW, recapture.STAGE, [(sample.person, sample.session) for sample in samples]
    data = cache.kept("liveness", (s.path for s in samples), recipe, lambda: _faces(samples, bundle))
    held = np.array([manifest.is_held_out(person, VALIDATION_SHARE) for person in data["people"]], bool)
    printed = np.unique(data["people"][data["kinds"] == Kind.PRINT])
    if len(printed) < LEAST_PRINTED:
        held &= ~np.isin(data["people"], printed)
    if held.all() or not held.any():
        count = len(set(data["people"]))
        raise InputError(f"too few people to train and validate on: {count} with a clear face. Add portraits")
    training, validation = ({name: array[who] for name, array in data.items()} for who in (~held, held))
    return training, validation


def mattes(stages: Grey, teacher: Path) -> Grey:
    """Where the person is in each stage."""

    def cut() -> cache.Arrays:
        segmenter = Segmenter(teacher)
        return {
            "mattes": np.array([segmenter.matte(stage) for stage in tqdm(stages, "matting", mininterval=2)])
        }

    return cache.kept("mattes", [], digest(stages.tobytes()), cut)["mattes"]


def judged(validation: cache.Arrays) -> cache.Arrays:
    """`crops`, `kinds` and `people`: each picture as taken, and each live one on a porch and on a print."""
    rng = np.random.default_rng(0)
    drawn = backdrops.make(VALIDATION_BACKDROPS, np.zeros(0, np.uint8), rng)
    studio = recapture.Studio(validation["stages"], drawn)
    rows = list(zip(validation["crops"], validation["kinds"], validation["people"], strict=True))
    for row in np.flatnonzero(validation["kinds"] != Kind.PRINT).tolist():
        person = validation["people"][row]
        rows.append((studio.on_a_porch(row, rng), Kind.PORCH, person))
        rows.append((studio.printed(row, rng), Kind.SIMULATED, person))
    return _columns(rows, "crops", "kinds", "people")


def _faces(samples: Sequence[Sample], bundle: Path | None) -> cache.Arrays:
    finder = FaceFinder.of(Bundle.open(bundle))
    paired = {sample.corpus for sample in samples if sample.session == nuaa.PRINT}
    rows = []
    for sample, grey in photos.pictures(samples, "cropping"):
        if not (faces := finder.find(grey)):
            continue
        face = central(faces, grey.shape)
        if face.eye_distance < LEAST_EYE_DISTANCE:
            continue
        person = f"{sample.corpus}/{sample.person or sample.path.name}"
        live = Kind.PAIRED if sample.corpus in paired else Kind.PORTRAIT
        kind = Kind.PRINT if sample.session == nuaa.PRINT else live
        rows.append((recapture.staged(grey, face), texture.crop(grey, face.pose), kind, person))
    return _columns(rows, "stages", "crops", "kinds", "people")


def _columns(rows: Sequence[Sequence[object]], *names: str) -> cache.Arrays:
    return {name: np.array([row[column] for row in rows]) for column, name in enumerate(names)}
