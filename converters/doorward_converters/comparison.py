"""A new bundle against its base: the same validation people enrol and come back, by the door's code."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from doorward.errors import InputError
from doorward.identity import metrics
from doorward.identity.sampling import Embedder
from doorward.identity.trait import TraitScorer
from doorward.media.arrays import Floats
from doorward.media.photo import read_image
from doorward.media.sound import RATE, read_sound
from doorward.models.bundle import Bundle
from doorward_converters.people import name_of
from doorward_training.manifest import Sample

MOST_PEOPLE, MOST_TAKES = 200, 8
REPLY_SECONDS = 2.5
ADMITTED_MARGIN = 0.02
EER_FACTOR, EER_MARGIN = 1.25, 0.005
STRANGERS_FACTOR, STRANGERS_LIMIT = 1.5, 0.02
CONFIDENCE = 0.9

Embedded = tuple[Floats, float]
"""A take's vector, and its seconds of speech."""


@dataclass(frozen=True)
class Rates:
    """What one trait does at a door, when the other trait is certain. Each rate runs from 0 to 1."""

    residents_admitted: float
    strangers_passed: float
    eer: float


@dataclass(frozen=True)
class Comparison:
    base_bundle: str
    people: int
    visits: int
    base: Rates
    new: Rates
    worse: list[str]
    """The ways in which the new bundle is clearly worse."""


@dataclass(frozen=True)
class _Person:
    """`enrolment` and `visits` have an entry for each take, which holds each bundle's embedding."""

    corpus: str
    enrolment: list[list[Embedded]]
    visits: list[list[Embedded]]


def compare(trait: str, samples: Sequence[Sample], base: Bundle, new: Bundle) -> Comparison:
    people = _embedded(trait, samples, [Embedder(base), Embedder(new)])
    visitors = np.array([n for n, person in enumerate(people) for _ in person.visits], int)
    corpora = np.array([person.corpus for person in people])
    own = visitors[:, None] == np.arange(len(people))
    # A door has one camera and one microphone, so strangers come from the resident's own corpus.
    visit, resident = np.nonzero((corpora[visitors, None] == corpora) & ~own)
    if not len(visit):
        raise InputError(
            f"the door finds a {trait} twice in the files of only {len(people)} validation people"
        )

    def rates(bundle: Bundle, column: int) -> list[Rates]:
        """For everyone, and then for each round of a bootstrap over people."""
        scorer = TraitScorer(
            bundle, trait, [np.stack([take[column][0] for take in each.enrolment]) for each in people]
        )
        visits = [take[column] for person in people for take in person.visits]
        ratios = np.stack([scorer.ratios(vector, seconds) for vector, seconds in visits])
        passed = ratios > np.array([[scorer.floor(seconds)] for _, seconds in visits])
        curve, found = metrics.Curve(ratios[own], ratios[visit, resident]), []
        for drawn in (np.ones(len(people)), *metrics.draws(len(people), rounds=200, seed=0)):
            genuine, impostor = drawn[visitors] + 1e-9, drawn[visitors[visit]] * drawn[resident] + 1e-9
            admitted = float(np.average(passed[own], weights=genuine))
            strangers = float(np.average(passed[visit, resident], weights=impostor))
            found.append(Rates(admitted, strangers, curve.eer(genuine, impostor)))
        return found

    before, after = rates(base, 0), rates(new, 1)
    return Comparison(base.id, len(people), len(visitors), before[0], after[0], _worse(before, after))


def _worse(before: Sequence[Rates], after: Sequence[Rates]) -> list[str]:
    """A difference is clear if the whole interval of the paired bootstrap lies beyond its margin."""

    def clearly(excess: Callable[[Rates, Rates], float]) -> bool:
        return metrics.interval(list(map(excess, before[1:], after[1:])), CONFIDENCE)[0] > 0

    def laxer(one: Rates, other: Rates) -> float:
        return one.strangers_passed - STRANGERS_FACTOR * max(other.strangers_passed, STRANGERS_LIMIT)

    base, new, found = before[0], after[0], []
    # A base that admits more residents by letting strangers through is no better for it.
    if laxer(base, new) <= 0 and clearly(
        lambda a, b: a.residents_admitted - b.residents_admitted - ADMITTED_MARGIN
    ):
        found.append(("admits {:.1%} of residents", new.residents_admitted, base.residents_admitted))
    if clearly(lambda a, b: laxer(b, a)):
        found.append(("passes {:.1%} of strangers", new.strangers_passed, base.strangers_passed))
    if clearly(lambda a, b: b.eer - EER_FACTOR * a.eer - EER_MARGIN):
        found.append(("has an EER of {:.1%}", new.eer, base.eer))
    return [f"it {fact.format(now)}, against the base bundle's {was:.1%}" for fact, now, was in found]


def _embedded(trait: str, samples: Sequence[Sample], embedders: Sequence[Embedder]) -> list[_Person]:
    """A take in which either bundle finds no face or speech is left out for both."""
    groups: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[name_of(sample)].append(sample)
    chosen = np.random.default_rng(0).permutation(sorted(groups))[:MOST_PEOPLE]
    people = []
    for name in tqdm(chosen, desc="comparing with the base", unit="person", leave=False, disable=None):
        sessions = [
            [both for take in takes if len(both := list(_embed(trait, take, embedders))) == len(embedders)]
            for takes in _takes(trait, groups[name])
        ]
        # People come back in other sessions than they enrolled in, unless they have only one.
        parts = [takes for takes in sessions if takes]
        if len(parts) == 1:
            parts = [[take] for take in parts[0]]
        if half := len(parts) // 2:
            people.append(_Person(groups[name][0].corpus, [*chain(*parts[:half])], [*chain(*parts[half:])]))
    return people


def _embed(trait: str, take: NDArray[Any], embedders: Sequence[Embedder]) -> Iterator[Embedded]:
    for embedder in embedders:
        if trait == "face":
            yield from ((vector, 0.0) for vector in embedder.reembed([take], [])[0])
        elif (heard := embedder.listener.hear(take)).embedding is not None and not heard.advice:
            yield heard.embedding, heard.speech_seconds


def _takes(trait: str, samples: Sequence[Sample]) -> list[list[NDArray[Any]]]:
    """For each of a person's sessions, a few pictures, or a few stretches of sound as long as a reply."""
    sessions: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        sessions[sample.session].append(sample)
    groups = list(sessions.values())[:MOST_TAKES]
    return [list(islice(_read(trait, group), MOST_TAKES // len(groups))) for group in groups]


def _read(trait: str, samples: Sequence[Sample]) -> Iterator[NDArray[Any]]:
    size, waiting = round(REPLY_SECONDS * RATE), np.zeros(0, np.float32)
    for sample in samples:
        with suppress(InputError):  # calibration has reported the files that can't be read
            if trait == "face":
                yield read_image(sample.path)
                continue
            waiting = np.concatenate([waiting, read_sound(sample.path)])
            while len(waiting) >= size:
                yield waiting[:size]
                waiting = waiting[size:]
