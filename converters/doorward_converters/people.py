"""Checks an encoder's data from its file names alone, before any file is decoded."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from doorward.errors import InputError
from doorward.media import files
from doorward_converters.trials import LEAST_PEOPLE
from doorward_training import manifest
from doorward_training.manifest import Sample
from doorward_training.sound.split import is_speech

MEDIA = {"face": "pictures", "voice": "recordings"}
LAYOUT = "Lay it out as FOLDER/PERSON/[SESSION/]FILE, or list path,person,session in a CSV file"


def name_of(sample: Sample) -> str:
    """The person's name among the validation people."""
    return f"{sample.corpus}/{sample.person}"


def samples_of(trait: str, data: Sequence[Path]) -> list[Sample]:
    other = files.SOUND_ENDINGS - files.VIDEO_ENDINGS if trait == "face" else files.IMAGE_ENDINGS
    return [sample for sample in manifest.read(data) if sample.path.suffix.lower() not in other]


def check(trait: str, data: Sequence[Path]) -> tuple[list[Path], int]:
    """The sources that hold samples of this trait, and how many people are in them."""
    found = {source: samples for source in data if (samples := samples_of(trait, [source]))}
    if not found:
        raise InputError(
            f"a {trait} encoder needs {MEDIA[trait]}, and there are none in {', '.join(map(str, data))}. "
            "Check --data and --input"
        )
    counts: Counter[str] = Counter()
    for source, samples in found.items():
        if not any(sample.path.exists() for sample in samples):
            raise InputError(
                f"no file that {source} lists exists, such as {samples[0].path}. "
                "Write the paths from the list's own folder"
            )
        samples = [sample for sample in samples if is_speech(sample)]
        if nameless := next((sample for sample in samples if not sample.person), None):
            raise InputError(f"{nameless.path} belongs to no person. {LAYOUT}")
        counts.update(map(name_of, samples))
    # One long recording gives several samples, but one picture does not.
    usable = [name for name, count in counts.items() if count > 1 or trait == "voice"]
    if len(usable) < LEAST_PEOPLE + 2:
        named = ", ".join(name.partition("/")[2] for name in list(counts)[:3])
        raise InputError(
            f"too few people: the data has {len(counts)} (such as {named}), and {len(usable)} of them have "
            f"enough {MEDIA[trait]} to compare. Calibration needs {LEAST_PEOPLE} to validate on and others "
            f"beside them, so give 40 or more. {LAYOUT}"
        )
    return list(found), len(usable)


def validation_share(people: int) -> float:
    """An encoder that was trained elsewhere has met nobody here, so most people can validate it."""
    return min(0.75, max(0.25, 200 / people))
