"""A trial list: who is enrolled from which files, and which attempts are made."""

import math
from dataclasses import dataclass
from pathlib import Path

from doorward.access import names
from doorward.errors import InputError
from doorward.media.files import listed
from doorward.media.tables import DELIMITERS, Row, read_table, read_text

TRAITS = ("face", "voice")


@dataclass(frozen=True, order=True)
class Sample:
    """A photo, or a recording from `start` to `end` seconds."""

    path: Path
    start: float = 0.0
    end: float = math.inf


@dataclass(frozen=True)
class Entry:
    """`row` counts from 1 after the header. `samples` are by trait."""

    row: int
    person: str
    samples: dict[str, Sample]


@dataclass(frozen=True)
class TrialList:
    traits: tuple[str, ...]
    enrolments: list[Entry]
    probes: list[Entry]

    def samples(self, trait: str) -> set[Sample]:
        return {entry.samples[trait] for entry in self.enrolments + self.probes if trait in entry.samples}

    @classmethod
    def read(cls, path: Path, root: Path) -> "TrialList":
        """Paths in the list are relative to `root`."""
        rows = read_table(path, ["role", "person"])
        traits = tuple(trait for trait in TRAITS if any(row.get(trait) for row in rows))
        if not traits:
            raise InputError(f"{path} names no files. Its columns are role,person,face,voice")
        # A spreadsheet's empty rows have numbers too.
        lines = enumerate(read_text(path).splitlines(), 1)
        empty = [number for number, line in lines if line and not line.strip(DELIMITERS + " ")]
        entries: dict[str, list[Entry]] = {"enroll": [], "probe": []}
        spellings: dict[str, str] = {}  # a Mac and Windows compose one name's accents differently
        for number, row in enumerate(rows, 1):
            person = spellings.setdefault(names.composed(row["person"]), row["person"])
            try:
                role, samples = _parse(row, traits, root)
            except InputError as error:
                raise InputError(f"{path}, line {row.line}: {error}") from None
            entries[role].append(Entry(number + sum(line < row.line for line in empty), person, samples))
        for role, found in entries.items():
            if not found:
                raise InputError(f"{path} has no {role} rows")
        people = dict.fromkeys(entry.person for entry in entries["enroll"])
        have = {(entry.person, trait) for entry in entries["enroll"] for trait in entry.samples}
        for person, trait in ((person, trait) for person in people for trait in traits):
            if (person, trait) not in have:
                raise InputError(f"{path} enrols {person!r} without a {trait}")
        return cls(traits, entries["enroll"], entries["probe"])


def _parse(row: Row, traits: tuple[str, ...], root: Path) -> tuple[str, dict[str, Sample]]:
    role = row["role"].lower()
    if role not in ("enroll", "probe"):
        raise InputError(f"the role is {row['role']!r}, and must be enroll or probe")
    if not row["person"]:
        raise InputError("the person is empty. A stranger needs a name too, one that is not enrolled")
    samples = {trait: _sample(trait, row[trait], root) for trait in traits if row[trait]}
    missing = [trait for trait in traits if trait not in samples]
    if not samples or (missing and role == "probe"):
        raise InputError(f"it names no {' or '.join(missing)} file, though other rows do")
    if role == "enroll":
        for sample in samples.values():
            if not sample.path.is_file():
                raise InputError(f"there is no file {str(sample.path)!r}. Check --root")
    return role, samples


def _sample(trait: str, cell: str, root: Path) -> Sample:
    if trait == "face" or "#t=" not in cell:
        return Sample(listed(root, cell))
    name, span = cell.rsplit("#t=", 1)
    first, _, last = span.partition(",")
    try:
        start, end = float(first or 0), float(last or math.inf)
    except ValueError:
        start = end = math.nan
    if not 0 <= start < end:
        raise InputError(f"{'#t=' + span!r} is not a span of seconds. Write it like #t=0.4,3.4")
    return Sample(listed(root, name), start, end)
