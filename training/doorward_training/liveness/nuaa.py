"""The NUAA photograph imposter database: webcam videos of people and of their prints, stored as frames."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from doorward.errors import InputError
from doorward.media.tables import read_text
from doorward_training.manifest import Sample

FPS = 20
"""Assumed: the files give frame numbers, not times."""
PRINT = "print"
_LISTS = (("client", "ClientRaw", "live"), ("imposter", "ImposterRaw", PRINT))


def is_in(folder: Path) -> bool:
    return (folder / "client_train_raw.txt").exists()


def read(folder: Path, part: Literal["train", "test"]) -> list[Sample]:
    """The frames of a pair of lists, with the session `live` or `print`.

    Copies of the lists circulate that also name pictures from outside the database. Those are left out.
    """
    samples = []
    for name, subfolder, session in _LISTS:
        listed = folder / f"{name}_{part}_raw.txt"
        lines = read_text(listed).replace("\\", "/").splitlines()
        paths = [path for line in lines if (path := folder.absolute() / subfolder / line.strip()).is_file()]
        if not paths:
            raise InputError(f"none of the pictures in {listed} is in {folder / subfolder}")
        samples += [Sample(path, path.parent.name, session, "nuaa") for path in paths]
    return samples


def time(frame: Sample) -> float:
    return int(frame.path.stem.rpartition("_")[2]) / FPS


def windows(frames: Iterable[Sample], seconds: float) -> list[list[Sample]]:
    """Each video cut into spans of this length, with their frames in order."""
    spans = defaultdict(list)
    for frame in sorted(frames, key=time):
        spans[frame.path.parent, frame.path.stem.rpartition("_")[0], time(frame) // seconds].append(frame)
    return [spans[key] for key in sorted(spans)]
