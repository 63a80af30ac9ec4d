"""From users' files, or arrays in memory, to embedded faces and speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.media import files
from doorward.media.arrays import Floats, Grey
from doorward.media.container import check_duration
from doorward.media.files import Source, Upload
from doorward.media.photo import LONGEST_SIDE, read_image
from doorward.media.sound import MAX_SECONDS, RATE, read_sound
from doorward.models.bundle import Bundle
from doorward.speech.listener import Listener
from doorward.speech.utterance import Utterance
from doorward.vision import align, quality
from doorward.vision.advice import Advice
from doorward.vision.detect import FaceFinder, central
from doorward.vision.encoder import FaceEncoder
from doorward.vision.face import Face

MAX_FILES = 500
BYSTANDER = 0.4
"""A face under this share of the largest one's size is background, not a second subject."""

MediaInput = Source | NDArray[Any]
"""A file, a folder of them, grey pixels, or 16 kHz mono samples."""


@dataclass(frozen=True, eq=False)
class FaceSample:
    """One view of a face. `advice` says why it is too poor to rely on, if it is."""

    label: str
    vector: Floats
    portrait: Grey
    advice: Advice | None


def labelled(
    given: MediaInput | Sequence[MediaInput], kind: str, endings: frozenset[str]
) -> list[tuple[str, MediaInput]]:
    """Each file or array with its name for messages. A folder stands for the files in it."""
    found: list[tuple[str, MediaInput]] = []
    for item in [given] if isinstance(given, str | PathLike | Upload | np.ndarray) else given:
        if isinstance(item, np.ndarray):
            found.append((f"{kind} {len(found) + 1}", item))
        elif not isinstance(item, Upload) and files.is_folder(item):
            if not (paths := files.within(Path(item), endings)):
                raise InputError(f"there is no {kind} in the folder {item}")
            found += [(str(path), path) for path in paths]
        else:
            found.append((str(item), item))
    if len(found) > MAX_FILES:
        raise InputError(f"{len(found)} {kind}s are more than the limit of {MAX_FILES}. Choose a few")
    return found


def pixels(label: str, given: MediaInput) -> Grey:
    if not isinstance(given, np.ndarray):
        return read_image(given)
    if given.ndim != 2 or given.dtype != np.uint8 or not 0 < given.size <= LONGEST_SIDE**2 * 4:
        raise InputError(f"{label} must be grey uint8 pixels, up to 4K, not {given.dtype} {given.shape}")
    return np.ascontiguousarray(given)


def sound(label: str, given: MediaInput) -> Floats:
    if not isinstance(given, np.ndarray):
        return read_sound(given)
    if given.ndim != 1 or given.dtype.kind != "f" or not np.isfinite(given).all():
        raise InputError(f"{label} must be finite mono float samples, not {given.dtype} {given.shape}")
    check_duration(label, len(given) / RATE, MAX_SECONDS)
    return given.astype(np.float32)


def subjects(faces: Sequence[Face]) -> list[Face]:
    return [face for face in faces if face.eye_distance >= BYSTANDER * faces[0].eye_distance]


def no_face(label: str) -> InputError:
    return InputError(f"no face was found in {label}. It should show the whole face, upright, from the front")


def no_speech(label: str) -> InputError:
    return InputError(f"no speech was heard in {label}. Record it again, nearer the microphone")


def voice_vector(utterance: Utterance) -> Floats:
    """Longer for more speech, so that it counts for more when pooled."""
    assert utterance.embedding is not None
    return utterance.embedding * np.float32(utterance.speech_seconds)


class Embedder:
    """A bundle's models, each loaded when first needed. Not thread-safe: make one for each thread."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle

    @cached_property
    def finder(self) -> FaceFinder:
        return FaceFinder.of(self.bundle)

    @cached_property
    def encoder(self) -> FaceEncoder:
        return FaceEncoder.of(self.bundle)

    @cached_property
    def listener(self) -> Listener:
        return Listener.of(self.bundle)

    def look(self, label: str, grey: Grey, face: Face) -> FaceSample:
        portrait = align.crop(grey, face.landmarks, align.PORTRAIT)
        return FaceSample(label, self.encoder.embed(grey, face), portrait, quality.advice(grey, face))

    def reembed(self, portraits: Sequence[Grey], clips: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Embed stored samples: a row for each in which this bundle finds a face, or speech."""
        faces = [
            self.encoder.embed(portrait, central(found, portrait.shape))
            for portrait in portraits
            if (found := self.finder.find(portrait))
        ]
        voices = [
            voice_vector(heard) for heard in map(self.listener.hear, clips) if heard.embedding is not None
        ]
        width = self.bundle.spec("voice").output[-1]  # a resident may have no voice
        return np.array(faces, np.float32), np.array(voices, np.float32).reshape(-1, width)
