"""One name is for one person, and one person has one name.

The limits are log-likelihood ratios and impostor rates, so they follow the bundle's calibration.
`tests/campaigns/enrolment_checks.py` measures them.
"""

from collections.abc import Sequence

import numpy as np

from doorward.enrolment.gather import Clip
from doorward.errors import InputError, LookAlike, UnlikeEnrolled
from doorward.identity import same_person
from doorward.identity.calibration import threshold
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.identity.sampling import FaceSample
from doorward.identity.trait import TraitScorer
from doorward.models.bundle import Bundle

ONE_FACE = 1.5
"""Views are stored together only over this ratio. Under 2% of pairs of strangers at one camera reach it."""
ONE_VOICE = 0.0
"""Speech is added to a resident only over this ratio."""
LOOK_ALIKE_RATE = 0.05
"""At most this share of newcomers is taken for a resident by the face, however many residents there are."""


def refuse_strangers(trait: TraitScorer, samples: Sequence[FaceSample | Clip]) -> None:
    """Raise if some of the samples are surely of another person than the rest."""
    if samples and (odd := same_person.strangers(trait, np.stack([sample.vector for sample in samples]))):
        raise _mixed(trait, samples, odd)


def agreeing(trait: TraitScorer, looks: Sequence[FaceSample]) -> tuple[list[FaceSample], list[FaceSample]]:
    """The views that are surely of one face, and the doubtful ones that are left out.

    Leaving out takes a majority of more than two to one. Without one it is unclear who is meant: this raises.
    """
    kept, doubtful = list(looks), []
    while kept and (odd := same_person.strangers(trait, np.stack([look.vector for look in kept]), ONE_FACE)):
        if 3 * len(odd) >= len(kept):
            raise _mixed(trait, kept, odd)
        doubtful += [kept.pop(row) for row in reversed(odd)]
    return kept, doubtful


def refuse_unlike(bundle: Bundle, new: Template, old: Template) -> None:
    """Raise unless the samples to be added are of the resident that they are added to."""
    traits = ("face", new.faces, old.faces, ONE_FACE), ("voice", new.voices, old.voices, ONE_VOICE)
    for kind, ours, theirs, least in traits:
        if (
            len(ours)
            and len(theirs)
            and not same_person.between(TraitScorer(bundle, kind), ours, theirs) > least
        ):
            raise UnlikeEnrolled(
                f"the samples seem to be of different people: the new {kind} is unlike the one enrolled for "
                f"{old.name}"
            )


def refuse_second_name(bundle: Bundle, new: Template, others: Sequence[Template], seconds: float) -> None:
    """A second name would escape the first one's suspension or schedule, whatever voice comes with it."""
    if not others or not len(new.faces):
        return
    matcher = Matcher(bundle, others)
    least = max(matcher.face.floor(), threshold(LOOK_ALIKE_RATE / len(others), matcher.face.calibration))
    admitted = matcher.decide(new.faces, new.voices, seconds).identity if len(new.voices) else None
    ratios = zip(matcher.names, matcher.face.ratios(new.faces), strict=True)
    if alike := [name for name, ratio in ratios if ratio > least or name == admitted]:
        raise LookAlike(f"this person seems to be already enrolled as {' or '.join(alike)}")


def _mixed(trait: TraitScorer, samples: Sequence[FaceSample | Clip], odd: Sequence[int]) -> InputError:
    other = next(sample for row, sample in enumerate(samples) if row not in odd)
    return InputError(
        f"the samples seem to be of different people: the {trait.kind} in "
        f"{', '.join(samples[row].label for row in odd[:5])} is unlike that in {other.label}. "
        "Leave out what is not this person, or not as they are today"
    )
