"""Every probe of a list against every enrolled person, and the error rates of that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.identity import metrics
from doorward.identity.decision import decide
from doorward.identity.evidence import Evidence, View, VoiceSample
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.identity.trait import TraitScorer
from doorward.media.arrays import Floats
from doorward.models.bundle import Bundle
from doorward.tools.evaluation.embedding import EmbeddedSample
from doorward.tools.evaluation.trial_list import Entry, Sample, TrialList

COLUMNS = ("row", "person", "score", "accepted")


@dataclass(frozen=True, eq=False)
class Results:
    """Arrays have a row for each probe and a column for each person. What could not be scored is -inf."""

    probes: list[Entry]
    people: list[str]
    scores: dict[str, Floats]
    """By trait. The last is the list's own score, which with both traits is `fused`."""
    accepted: NDArray[Any]
    problems: list[str]

    @property
    def score(self) -> Floats:
        return list(self.scores.values())[-1]

    @property
    def genuine(self) -> NDArray[Any]:
        return np.array([probe.person for probe in self.probes])[:, None] == np.array(self.people)

    def curves(self) -> dict[str, tuple[Floats, Floats]]:
        """Genuine and impostor scores by trait; none if the list lacks either kind of trial."""
        same = self.genuine
        if same.all() or not same.any():
            return {}
        return {name: (scores[same], scores[~same]) for name, scores in self.scores.items()}

    def rows(self) -> Iterator[tuple[int, str, float, int]]:
        for probe, scores, accepted in zip(self.probes, self.score, self.accepted, strict=True):
            for person, score, admitted in zip(self.people, scores.tolist(), accepted.tolist(), strict=True):
                if score > -np.inf:
                    yield probe.row, person, round(score, 5), int(admitted)

    def summary(self) -> dict[str, Any]:
        same, decides = self.genuine, "fused" in self.scores
        figures: dict[str, Any] = {
            "people": len(self.people),
            "probes": len(self.probes),
            "unscored": int(np.isneginf(self.score).all(axis=1).sum()),
            "genuine_trials": int(same.sum()),
            "impostor_trials": int((~same).sum()),
        }
        if curves := self.curves():
            genuine, impostor = list(curves.values())[-1]
            rivals = np.where(same, -np.inf, self.score).max(axis=1)[same.any(axis=1)]
            figures["rank1_percent"] = _percent(np.mean(genuine > rivals))
            figures["eer_percent"] = _percent(metrics.eer(genuine, impostor))
            figures["frr_at_far_1e-3_percent"] = _percent(metrics.frr_at_far(genuine, impostor, 1e-3))
            for trait in list(curves)[:-1]:
                figures[f"{trait}_eer_percent"] = _percent(metrics.eer(*curves[trait]))
        if decides and same.any():
            figures["admitted_percent"] = _percent(self.accepted[same].mean())
        if decides:
            figures["wrongly_admitted"] = int((self.accepted & ~same).any(axis=1).sum())
        return figures


def score(
    bundle: Bundle, trials: TrialList, embedded: Mapping[str, Mapping[Sample, EmbeddedSample]]
) -> Results:
    """`embedded` holds each trait's samples. Unusable enrolment samples are left out, as `problems` says."""
    problems = [
        f"row {entry.row}: {problem}"
        for entry in sorted(trials.enrolments + trials.probes, key=lambda entry: entry.row)
        for trait, sample in entry.samples.items()
        if (problem := embedded[trait][sample].problem)
    ]
    enrolled = enrolled_vectors(trials, embedded)
    people = list(dict.fromkeys(entry.person for entry in trials.enrolments))
    usable = [person for person in people if all((person, trait) in enrolled for trait in trials.traits)]
    columns = [people.index(person) for person in usable]
    vectors = [[enrolled[person, trait] for person in usable] for trait in trials.traits]

    both = len(trials.traits) == 2
    matcher = Matcher(bundle, list(map(Template, usable, *vectors))) if both else None
    alone = None if both else TraitScorer(bundle, trials.traits[0], vectors[0])
    shape = len(trials.probes), len(people)
    scores = {name: np.full(shape, -np.inf) for name in (*trials.traits, *(["fused"] if both else []))}
    accepted = np.zeros(shape, bool)
    for row, probe in enumerate(trials.probes):
        first, last = (
            embedded[trait][probe.samples[trait]] for trait in (trials.traits[0], trials.traits[-1])
        )
        if alone and first.vector is not None:
            scores[alone.kind][row, columns] = alone.ratios(first.vector, first.seconds)
        elif matcher and isinstance(first.found, View) and isinstance(last.found, VoiceSample):
            verdict = decide(Evidence([first.found], last.found), matcher)
            for name, table in scores.items():
                table[row, columns] = getattr(verdict.scores, name)
            if verdict.recognised and verdict.identity:
                accepted[row, people.index(verdict.identity)] = True
    results = Results(trials.probes, people, scores, accepted, problems)
    if np.isneginf(results.score).all():
        raise InputError(f"nothing in the list could be scored. The first problem: {problems[0]}")
    return results


def enrolled_vectors(
    trials: TrialList, embedded: Mapping[str, Mapping[Sample, EmbeddedSample]]
) -> dict[tuple[str, str], Floats]:
    """Vectors by person and trait. As in enrolment, a poor photo gives way to good ones."""
    good: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    poor: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    for entry in trials.enrolments:
        for trait, sample in entry.samples.items():
            if (found := embedded[trait][sample]).vector is not None:
                (poor if found.poor and trait == "face" else good)[entry.person, trait].append(found.vector)
    return {key: np.stack(vectors) for key, vectors in {**poor, **good}.items()}


def _percent(share: Any) -> float:
    return round(100 * float(share), 2)
