"""Training data as users bring it: an `index.csv` of `path,person,session`, or a folder per person."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from doorward.access import names
from doorward.errors import InputError
from doorward.media import files

INDEX = "index.csv"


@dataclass(frozen=True)
class Sample:
    path: Path
    person: str
    """Unique within its corpus; empty where the data names nobody."""
    session: str
    corpus: str


def read(sources: Sequence[Path]) -> list[Sample]:
    """Each source is a manifest, a folder that holds `index.csv`, or a folder of people's folders."""
    samples = []
    for source in map(Path, sources):
        index = source / INDEX if source.is_dir() else source
        found = _from_folders(source) if source.is_dir() and not index.exists() else _from_index(index)
        if not found:
            raise InputError(f"{source} lists no pictures or recordings")
        samples += found
    return samples


def is_held_out(name: str, share: float) -> bool:
    """Follows from the name alone, so that adding data never moves a validation person into training."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) < share * 2**32


def only_validates(corpus: str) -> bool:
    """Nobody in such a source is trained on, so it shows what an unseen camera or microphone does."""
    return corpus.startswith("validation")


def _sample(path: Path, person: str, session: str, corpus: str) -> Sample:
    """A Mac writes "ë" as two characters and Windows as one, which must not make two people."""
    return Sample(path, *map(names.composed, (person, session, corpus)))


def _from_index(index: Path) -> list[Sample]:
    from doorward.media.tables import read_table

    folder = index.absolute().parent
    corpus = folder.resolve().name if index.name == INDEX else index.stem
    return [
        _sample(files.listed(folder, row["path"]), row.get("person", ""), row.get("session", ""), corpus)
        for row in read_table(index, ["path"], files.MAX_BYTES)
    ]


def _from_folders(root: Path) -> list[Sample]:
    samples = []
    corpus = root.resolve().name
    for path in files.within(root, {*files.IMAGE_ENDINGS, *files.SOUND_ENDINGS}):
        person, session, *_ = (*path.relative_to(root).parts[:-1], "", "")
        samples.append(_sample(path.absolute(), person, session, corpus))
    return samples
