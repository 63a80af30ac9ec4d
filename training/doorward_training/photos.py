"""What the detector and the landmarks network learn from: labelled portraits, and scenery without faces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from doorward.errors import InputError
from doorward.media.arrays import Floats, Grey
from doorward.vision import align
from doorward_training import cache, manifest
from doorward_training.manifest import Sample

VIEW = align.CropGeometry(128, 30, 54)
VALIDATION_SHARE = 0.08
TEST_SHARE = 0.15
"""Of the scenery: kept out of training and validation, to count false finds on."""


@dataclass(frozen=True)
class Photos:
    portraits: Grey
    landmarks: Floats
    people: Sequence[str]
    scenery: Grey


def pictures(samples: Sequence[Sample], label: str) -> Iterator[tuple[Sample, Grey]]:
    from doorward.media.photo import read_image

    for sample in tqdm(samples, desc=label, mininterval=2):
        yield sample, read_image(sample.path)


def is_test_scenery(sample: Sample) -> bool:
    return manifest.is_held_out(f"test {sample.path.parent.name}/{sample.path.name}", TEST_SHARE)


def prepare(sources: Sequence[Path], backgrounds: Sequence[Path], teacher: Path | None) -> cache.Arrays:
    """Once the labels are cached, the teacher is not needed."""
    faces = manifest.read(sources)
    if not backgrounds:
        raise InputError("give --backgrounds: pictures without faces")
    return {
        **cache.kept("portraits", (s.path for s in faces), VIEW, lambda: _portraits(faces, teacher)),
        "scenery": scenery(backgrounds),
    }


def scenery(backgrounds: Sequence[Path]) -> Grey:
    """Small squares, without those that are kept for testing."""
    others = [sample for sample in manifest.read(backgrounds) if not is_test_scenery(sample)]
    return cache.kept("scenery", (s.path for s in others), VIEW, lambda: _scenery(others))["scenery"]


def split(data: cache.Arrays) -> tuple[Photos, Photos]:
    """For training, and for validation."""
    people = np.array([manifest.is_held_out(person, VALIDATION_SHARE) for person in data["people"]])
    places = np.arange(len(data["scenery"])) % round(1 / VALIDATION_SHARE) == 0
    if people.all() or not people.any() or places.all():
        raise InputError(f"too few pictures to validate on: {len(people)} faces, {len(places)} backgrounds")
    training, validation = (
        Photos(
            data["portraits"][who],
            data["landmarks"][who],
            data["people"][who].tolist(),
            data["scenery"][where],
        )
        for who, where in ((~people, ~places), (people, places))
    )
    return training, validation


def _portraits(samples: Sequence[Sample], wheel: Path | None) -> cache.Arrays:
    from doorward_training.teacher import Teacher

    if wheel is None:
        raise InputError("give --teacher: the wheel from `pip download --no-deps mediapipe==0.10.21`")
    teacher = Teacher(wheel)
    portraits, landmarks, people = [], [], []
    for sample, grey in pictures(samples, "labelling"):
        if (found := teacher.landmarks(grey)) is not None:
            portraits.append(align.crop(grey, found, VIEW))
            landmarks.append(align.placed(found, VIEW))
            people.append(f"{sample.corpus}/{sample.person or sample.path.name}")
    return {"portraits": np.array(portraits), "landmarks": np.array(landmarks), "people": np.array(people)}


def _scenery(samples: Sequence[Sample]) -> cache.Arrays:
    side = (VIEW.size, VIEW.size)
    squares = [
        cv2.resize(grey, side, interpolation=cv2.INTER_AREA) for _, grey in pictures(samples, "scenery")
    ]
    return {"scenery": np.array(squares)}
