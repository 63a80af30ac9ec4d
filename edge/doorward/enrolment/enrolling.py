"""The one way into the gallery, for files, uploads and the guide: check everything, then store at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from doorward.access import names
from doorward.access.person import Person
from doorward.enrolment import one_person
from doorward.enrolment.gather import Clip, UsableSamples, spread
from doorward.errors import InputError, NameTaken
from doorward.identity.gallery import Template
from doorward.identity.sampling import Embedder, FaceSample, MediaInput
from doorward.identity.trait import TraitScorer
from doorward.media.arrays import Floats
from doorward.media.files import Source
from doorward.models.bundle import Bundle
from doorward.store.core import Store
from doorward.store.home import Home
from doorward.store.matching import stand_ins
from doorward.store.records import Enrolment

MIN_SPEECH_SECONDS = 1.5
GOOD_SPEECH_SECONDS = 5
MOST_SAMPLES = 30
"""Of each trait, kept from one enrolment."""


@dataclass(frozen=True)
class Enrolled:
    """What this enrolment stored. `notes` name what was left out, and what would improve it."""

    name: str
    faces: int
    voices: int
    speech_seconds: float
    notes: tuple[str, ...] = ()


def check_name(
    home: Home,
    name: str,
    *,
    replace: bool = False,
    add: bool = False,
    different_from: str | Sequence[str] = (),
) -> str:
    """The name as it will be stored, if it can be enrolled in this way."""
    if replace and add:
        raise InputError("choose between adding samples and replacing them")
    name = names.clean(name)
    with home.store() as store:
        person = store.people.get(name) if add else store.people.find(name)
        vouched = _named(store, different_from)
    if person and not (replace or add):
        raise NameTaken(f"{person.name} is already enrolled")
    if person and person.name in vouched:
        raise InputError(f"{person.name} can't be a different person from {person.name}. Name the other one")
    return person.name if person else name


def enrol(
    home: Home,
    name: str,
    faces: MediaInput | Sequence[MediaInput] = (),
    voices: MediaInput | Sequence[MediaInput] = (),
    videos: Source | Sequence[Source] = (),
    *,
    consent: str = "",
    replace: bool = False,
    add: bool = False,
    schedule: str | None = None,
    expires: datetime | None = None,
    different_from: str | Sequence[str] = (),
    no_voice: bool = False,
    by: str = "cli",
) -> Enrolled:
    """Store a resident's samples, or raise `InputError` with the reason and store nothing.

    `different_from` names residents who, by the owner's word, only look like this person. That is audited.
    With `no_voice` only the face is stored, and the resident needs a PIN or a card.
    """
    name = check_name(home, name, replace=replace, add=add, different_from=different_from)
    bundle = home.bundle()
    gathered = UsableSamples(Embedder(bundle), faces, voices, videos, no_voice)
    _check_enough(gathered, add, no_voice)
    face = TraitScorer(bundle, "face")
    one_person.refuse_strangers(face, gathered.looks)
    one_person.refuse_strangers(TraitScorer(bundle, "voice"), gathered.clips)
    looks, doubtful = one_person.agreeing(face, spread(gathered.looks, MOST_SAMPLES))
    clips = spread(gathered.clips, MOST_SAMPLES)
    new = Template(name, _rows(bundle, "face", looks), _rows(bundle, "voice", clips))
    seconds = sum(clip.speech_seconds for clip in clips)
    samples = [look.portrait for look in looks], [clip.samples for clip in clips]
    mode: Literal["new", "replace", "add"] = "add" if add else "replace" if replace else "new"
    with home.store() as store, store.database.writing():
        vouched = _named(store, different_from)

        def check(others: list[Template]) -> None:
            if add:
                stored = next(t for t in store.people.templates(bundle.id) if t.name == name)
                one_person.refuse_unlike(bundle, new, stored)
            damaged = stand_ins(bundle, store.people.gallery(bundle.id))
            rivals = [other for other in others + damaged if other.name not in {name, *vouched}]
            one_person.refuse_second_name(bundle, new, rivals, seconds)

        enrolment = Enrolment(bundle.id, new.faces, new.voices, *samples)
        person = store.people.add(
            name,
            enrolment,
            consent=consent,
            mode=mode,
            schedule=schedule,
            expires=expires,
            by=by,
            check=check,
        )
        for other in vouched.values():
            _record_different(store, person, other, by)
        stranded = not person.voices and not store.credentials.kinds(name)
    notes = gathered.notes + [f"{look.label} is left out: it may be of someone else" for look in doubtful]
    if stranded:
        notes.append(f"{name} has no voice enrolled, and can't enter until they are given a PIN or a card")
    if no_voice and not add and len(looks) < 2:
        notes.append("two photos or more are recognised better. More can be added at any time")
    if not (add or no_voice) and (len(looks) < 2 or seconds < GOOD_SPEECH_SECONDS):
        notes.append(
            f"two photos and {GOOD_SPEECH_SECONDS} s of speech, or more, are recognised better. "
            "More can be added at any time"
        )
    return Enrolled(name, len(looks), len(clips), round(seconds, 1), tuple(notes))


def _named(store: Store, given: str | Sequence[str]) -> dict[str, Person]:
    """These residents, by their names as stored."""
    people = map(store.people.get, [given] if isinstance(given, str) else given)
    return {person.name: person for person in people}


def _rows(bundle: Bundle, kind: str, samples: Sequence[FaceSample | Clip]) -> Floats:
    size = bundle.spec(kind).output[-1]
    return np.array([sample.vector for sample in samples], np.float32).reshape(-1, size)


def _check_enough(gathered: UsableSamples, add: bool, no_voice: bool) -> None:
    poor = "".join(f"; {note}" for note in gathered.notes)
    seconds = sum(clip.speech_seconds for clip in gathered.clips)
    if not gathered.looks and not (add and gathered.clips):
        raise InputError(f"enrolment needs a good photo or video of the face{poor}")
    if seconds < MIN_SPEECH_SECONDS and (gathered.clips or not (add or no_voice)):
        raise InputError(
            f"too little speech: {seconds:.1f} s, and enrolment needs {MIN_SPEECH_SECONDS} s. "
            f"Record the digits 0 to 9, twice{poor}"
        )


def _record_different(store: Store, person: Person, other: Person, by: str) -> None:
    """The other is given by number, so that removing them still takes their name out of the log."""
    for one, two in ((person, other), (other, person)):
        reason = f"the owner confirmed that this is a different person from resident number {two.id}"
        store.log.append("look_alike", one.name, reason, {"by": by, "different_from": two.id})
