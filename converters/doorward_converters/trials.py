"""Verification trials among validation people, drawn as a door meets them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.identity.cohort import Cohort, snorm_vectors
from doorward.media.arrays import Floats, unit

LEAST_PEOPLE = 20
FULL_CORPUS = 30
"""A corpus counts by its people up to this many, so that the largest does not speak for all."""
MOST_IMPOSTORS = 150_000
ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Trials:
    """`enrolments` lists the samples of each template. The other fields have an entry for each trial."""

    enrolments: list[list[int]]
    template: NDArray[Any]
    probe: NDArray[Any]
    genuine: NDArray[Any]
    weight: Floats

    @property
    def claimed(self) -> NDArray[Any]:
        """For each trial, a sample of the enrolled person."""
        return np.array([samples[0] for samples in self.enrolments])[self.template]

    def scores(self, vectors: Floats, cohort: Cohort | None = None) -> Floats:
        """Score with the door's own arithmetic. There is a unit vector for each sample."""
        templates = unit(np.stack([vectors[samples].sum(axis=0) for samples in self.enrolments]))
        table = snorm_vectors(vectors, cohort).scores(snorm_vectors(templates, cohort))
        return table[self.probe, self.template]


def draw(people: Sequence[str], corpora: Sequence[str], sessions: Sequence[str], enrolled: int) -> Trials:
    """Enrol each person from up to `enrolled` samples, and probe with their other sessions.

    Impostors come from the person's own corpus, since a door has one camera and one microphone.
    """
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for sample, (corpus, person) in enumerate(zip(corpora, people, strict=True)):
        groups[corpus][person].append(sample)
    usable = [group for group in groups.values() if len(group) > 1 and max(map(len, group.values())) > 1]
    count = len({person for group in usable for person, samples in group.items() if len(samples) > 1})
    if count < LEAST_PEOPLE:
        raise InputError(
            f"calibration needs {LEAST_PEOPLE} people who were kept out of training, with two samples each, "
            f"and the data has {count}. Add more people with --data"
        )
    random = np.random.default_rng(0)
    enrolments: list[list[int]] = []
    parts = []
    for group in usable:
        everyone = np.concatenate(list(group.values()))
        templates = [samples for samples in group.values() if len(samples) > 1] * ROUNDS
        genuine, impostor = [], []
        for samples in templates:
            enrolment, probes = _split(samples, sessions, enrolled, random)
            others = random.permutation(np.setdiff1d(everyone, samples))[
                : MOST_IMPOSTORS // len(templates) + 1
            ]
            genuine.append(np.column_stack([np.full(len(probes), len(enrolments)), probes]))
            impostor.append(np.column_stack([np.full(len(others), len(enrolments)), others]))
            enrolments.append(enrolment)
        for same, pairs in ((True, np.concatenate(genuine)), (False, np.concatenate(impostor))):
            weight = min(len(group), FULL_CORPUS) / len(pairs)
            parts.append((pairs[:, 0], pairs[:, 1], np.full(len(pairs), same), np.full(len(pairs), weight)))
    return Trials(enrolments, *(np.concatenate(column) for column in zip(*parts, strict=True)))


def _split(
    samples: list[int], sessions: Sequence[str], enrolled: int, random: np.random.Generator
) -> tuple[list[int], list[int]]:
    """Samples to enrol and samples to probe with. They share no session, unless there is only one."""
    by_session: dict[str, list[int]] = defaultdict(list)
    for sample in random.permutation(samples).tolist():
        by_session[sessions[sample]].append(sample)
    left = list(by_session.values())
    if len(left) == 1:
        left = [[sample] for sample in left[0]]
    enrolment: list[int] = []
    while len(enrolment) < enrolled and len(left) > 1:
        enrolment += left.pop()
    return enrolment[:enrolled], [sample for session in left for sample in session]
