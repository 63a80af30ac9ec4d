"""The study's files: arrays written whole or not at all, so that a run can be stopped at any moment."""

import zipfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError

FORMAT = 1


def save(path: Path, **arrays: Any) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, format=FORMAT, **arrays)
    partial.replace(path)


def load(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} can't be read ({error}). Remove it, and it will be made again") from error
    if arrays.pop("format", None) != FORMAT:
        raise InputError(f"{path} is of another format than this doorward's, {FORMAT}. Use a new folder")
    return arrays


def joined(name: str, clips: Sequence[NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Clips of different lengths, as arrays for `save`."""
    samples = np.concatenate(clips) if clips else np.zeros(0, np.int16)
    return {name: samples, f"{name}_bounds": np.cumsum([0, *map(len, clips)])}


def parted(name: str, arrays: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
    """Take the clips that `joined` put in out of `arrays`."""
    samples = arrays.pop(name)
    return [samples[start:end] for start, end in pairwise(arrays.pop(f"{name}_bounds"))]
