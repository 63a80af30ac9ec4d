"""The one way into the gallery, for files, uploads and the guide: check everything, then store at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from doorward import mixups, names
from doorward.arrays import Floats
from doorward.bundle import Bundle
from doorward.enrolment.gather import Clip, Gathered, spread
from doorward.errors import InputError
from doorward.files import Source
from doorward.home import Home
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.identity.trait import Trait
from doorward.sampling import Embedder, Given, Look
from doorward.store import Enrolment

__all__ = ["MIN_SPEECH_SECONDS", "Embedder", "Enrolled", "check_name", "enrol"]

MIN_SPEECH_SECONDS = 1.5
GOOD_SPEECH_SECONDS = 5
MOST_SAMPLES = 30
"""Of each trait, kept from one enrolment."""
SAME_FACE = 12.0
"""Over this log-likelihood ratio a face alone is a resident's, whatever voice comes with it."""


@dataclass(frozen=True)
class Enrolled:
    """What this enrolment stored. `notes` name what was left out, and what would improve it."""

    name: str
    faces: int
    voices: int
    speech_seconds: float
    notes: tuple[str, ...] = ()


def check_name(home: Home, name: str, *, replace: bool = False, add: bool = False) -> str:
    """The name as it will be stored, if it can be enrolled in this way."""
    if replace and add:
        raise InputError("choose one of --replace and --add")
    name = names.clean(name)
    with home.store() as store:
        person = store.people.get(name) if add else store.people.find(name)
    if person and not (replace or add):
        raise InputError(f"{person.name} is already enrolled. Use --add for more samples, or --replace")
    return person.name if person else name


def enrol(
    home: Home,
    name: str,
    faces: Given | Sequence[Given] = (),
    voices: Given | Sequence[Given] = (),
    videos: Source | Sequence[Source] = (),
    *,
    consent: str = "",
    replace: bool = False,
    add: bool = False,
    schedule: str | None = None,
    expires: datetime | None = None,
    by: str = "cli",
) -> Enrolled:
    """Store a resident's samples, or raise `InputError` with the reason and store nothing."""
    name = check_name(home, name, replace=replace, add=add)
    bundle = home.bundle()
    gathered = Gathered(Embedder(bundle), faces, voices, videos)
    _check_enough(gathered, add)
    _check_one_person(Trait(bundle, "face"), gathered.looks)
    _check_one_person(Trait(bundle, "voice"), gathered.clips)
    looks, clips = spread(gathered.looks, MOST_SAMPLES), spread(gathered.clips, MOST_SAMPLES)
    new = Template(name, _rows(bundle, "face", looks), _rows(bundle, "voice", clips))
    seconds = sum(clip.speech_seconds for clip in clips)
    samples = [look.portrait for look in looks], [clip.samples for clip in clips]
    mode: Literal["new", "replace", "add"] = "add" if add else "replace" if replace else "new"
    with home.store() as store:

        def check(others: list[Template]) -> None:
            if add:
                stored = store.people.get(name).name
                _check_same(
                    bundle, new, next(t for t in store.people.templates(bundle.id) if t.name == stored)
                )
            _check_new(bundle, new, others, seconds)

        enrolment = Enrolment(bundle.id, new.faces, new.voices, *samples)
        store.people.add(
            name,
            enrolment,
            consent=consent,
            mode=mode,
            schedule=schedule,
            expires=expires,
            by=by,
            check=check,
        )
    notes = gathered.notes
    if not add and (len(looks) < 2 or seconds < GOOD_SPEECH_SECONDS):
        notes.append(
            f"two photos and {GOOD_SPEECH_SECONDS} s of speech, or more, are recognised better: see --add"
        )
    return Enrolled(name, len(looks), len(clips), round(seconds, 1), tuple(notes))


def _rows(bundle: Bundle, kind: str, samples: Sequence[Look | Clip]) -> Floats:
    size = bundle.spec(kind)["output"][-1]
    return np.array([sample.vector for sample in samples], np.float32).reshape(-1, size)


def _check_enough(gathered: Gathered, add: bool) -> None:
    poor = "".join(f"; {note}" for note in gathered.notes)
    seconds = sum(clip.speech_seconds for clip in gathered.clips)
    if not gathered.looks and not (add and gathered.clips):
        raise InputError(f"enrolment needs a good photo or video of the face{poor}")
    if seconds < MIN_SPEECH_SECONDS and (gathered.clips or not add):
        raise InputError(
            f"too little speech: {seconds:.1f} s, and enrolment needs {MIN_SPEECH_SECONDS} s. "
            f"Record the digits 0 to 9, twice{poor}"
        )


def _check_one_person(trait: Trait, samples: Sequence[Look | Clip]) -> None:
    if samples and (odd := mixups.strangers(trait, np.stack([sample.vector for sample in samples]))):
        other = next(sample for row, sample in enumerate(samples) if row not in odd)
        raise InputError(
            f"the samples seem to be of different people: the {trait.kind} in "
            f"{', '.join(samples[row].label for row in odd[:5])} is unlike that in {other.label}. "
            "Leave out what is not this person"
        )


def _check_same(bundle: Bundle, new: Template, old: Template) -> None:
    for kind, ours, theirs in (("face", new.faces, old.faces), ("voice", new.voices, old.voices)):
        if len(ours) and not mixups.between(Trait(bundle, kind), ours, theirs) > 0:
            raise InputError(
                f"the samples seem to be of different people: the new {kind} is unlike the one enrolled for "
                f"{old.name}. To start afresh, use --replace"
            )


def _check_new(bundle: Bundle, new: Template, others: list[Template], seconds: float) -> None:
    """A second name would escape the first one's suspension or schedule, and confuse the door."""
    if not others or not len(new.faces):
        return
    matcher = Matcher(bundle, others)
    ratios = matcher.face.ratios(new.faces)
    known = matcher.names[int(ratios.argmax())] if ratios.max() > SAME_FACE else None
    if len(new.voices):
        known = matcher.decide(new.faces, new.voices, seconds).identity or known
    if known:
        raise InputError(
            f"this person is already enrolled as {known}. Use --add with that name, or remove it"
        )
