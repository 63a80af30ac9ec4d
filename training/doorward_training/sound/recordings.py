"""Corpora as 16 kHz samples without their silence, decoded once and cached."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from tqdm import tqdm

from doorward.errors import InputError
from doorward.media.arrays import Floats
from doorward.speech.silence import squeeze
from doorward_training import cache, manifest
from doorward_training.sound.split import is_room

FULL_SCALE = 32768
Pcm = NDArray[np.int16]


@dataclass(frozen=True)
class Recording(manifest.Sample):
    samples: Pcm = field(compare=False, repr=False)


def to_floats(samples: Pcm) -> Floats:
    return samples.astype(np.float32) / FULL_SCALE


def to_pcm(samples: Floats) -> Pcm:
    """Peaks at half of full scale."""
    return np.round(samples * (FULL_SCALE / 2 / np.abs(samples).max(initial=1e-9))).astype(np.int16)


def cache_path(kind: str, paths: Sequence[Path]) -> Path:
    """Changes when a file is added, removed or rewritten."""
    found = [(path.resolve(), path.stat()) if path.exists() else (path, None) for path in paths]
    state = [(str(path), status and status.st_size, status and status.st_mtime_ns) for path, status in found]
    return cache.folder() / f"{kind}-{hashlib.sha256(repr(state).encode()).hexdigest()[:16]}"


def load(sources: Sequence[Path]) -> list[Recording]:
    """Files that can't be read, or that hold no sound, are reported and left out."""
    recordings = []
    for corpus, group in groupby(manifest.read(list(sources)), key=lambda sample: sample.corpus):
        samples = list(group)
        clips = _decoded(corpus, [sample.path for sample in samples], whole=is_room(samples[0]))
        recordings += [
            Recording(sample.path, sample.person, sample.session, corpus, clip)
            for sample, clip in zip(samples, clips, strict=True)
            if len(clip)
        ]
    if not recordings:
        raise InputError(f"there is no usable recording in {', '.join(map(str, sources)) or 'the sources'}")
    return recordings


def _decoded(corpus: str, paths: list[Path], whole: bool) -> list[Pcm]:
    stem = cache_path("whole1" if whole else "sound1", paths)
    sound, bounds = stem.with_suffix(".pcm"), stem.with_suffix(".npy")
    with FileLock(stem.with_suffix(".lock")):  # two runs may want the same corpus
        if not bounds.exists():
            np.save(bounds, _decode(corpus, paths, sound, whole))
    joined = np.asarray(np.memmap(sound, np.int16, "r"))
    return [joined[start:end] for start, end in pairwise(np.load(bounds))]


def _decode(corpus: str, paths: list[Path], sound: Path, whole: bool) -> list[int]:
    from doorward.media.sound import read_sound

    ends = [0]
    with sound.open("wb") as file:
        for path in tqdm(paths, desc=f"decoding {corpus}", unit="file", disable=None):
            try:
                samples = read_sound(path)
                clip = to_pcm(samples if whole else squeeze(samples))
            except InputError as error:
                tqdm.write(f"left out: {error}")
                clip = np.zeros(0, np.int16)
            file.write(clip.tobytes())
            ends.append(ends[-1] + len(clip))
        file.write(bytes(2))  # an empty file can't be mapped
    return ends
