"""False accepts of virtual strangers: every probe of a face list crossed with every probe of a voice list."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.identity import metrics
from doorward.identity.matcher import Matcher, Scores
from doorward.media.arrays import Floats
from doorward.tools.evaluation.results import Results

Estimate = tuple[float, float, float]
"""A rate, and its 95% interval by a bootstrap over people."""


@dataclass(frozen=True, eq=False)
class Side:
    """One trait's ratios, a row for each probe and a column for each person."""

    ratios: Floats
    owners: NDArray[Any]
    """Each probe's person, as a column."""
    floors: Floats
    seconds: Floats

    @classmethod
    def of(cls, results: Results, seconds: Floats, floor: Callable[[float], float]) -> "Side":
        return cls(results.score, results.genuine.argmax(axis=1), np.array([*map(floor, seconds)]), seconds)

    @property
    def people(self) -> int:
        return self.ratios.shape[1]

    def only(self, chosen: NDArray[Any]) -> "Side":
        """The people that a mask over the columns picks, and their probes."""
        rows = chosen[self.owners]
        owners = (np.cumsum(chosen) - 1)[self.owners[rows]]
        return Side(self.ratios[rows][:, chosen], owners, self.floors[rows], self.seconds[rows])

    def passing(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rows and columns of the impostor trials that pass the floor."""
        impostor = self.owners[:, None] != np.arange(self.people)
        rows, columns = np.nonzero(impostor & (self.ratios > self.floors[:, None]))
        return rows, columns

    @property
    def impostor_trials(self) -> int:
        return len(self.owners) * (self.people - 1)

    def floor_rate(self) -> Estimate:
        rows, columns = self.passing()
        return _estimate([(self, self.owners[rows], columns)], self.impostor_trials)

    def under_floor(self) -> float:
        return float(np.mean(self.ratios[np.arange(len(self.owners)), self.owners] <= self.floors))


def per_comparison(face: Side, voice: Side, threshold: float) -> Estimate:
    """How often a stranger passes both floors and `threshold` against one resident."""
    (face_rows, face_columns), (voice_rows, voice_columns) = face.passing(), voice.passing()
    sums = np.add.outer(face.ratios[face_rows, face_columns], voice.ratios[voice_rows, voice_columns])
    f, v = np.nonzero(sums > threshold)
    return _estimate(
        [
            (face, face.owners[face_rows[f]], face_columns[f]),
            (voice, voice.owners[voice_rows[v]], voice_columns[v]),
        ],
        face.impostor_trials * voice.impostor_trials,
    )


def per_attempt(face: Side, voice: Side, matcher: Matcher, galleries: int) -> Estimate:
    """How often the door admits a stranger, over random galleries of as many people as `matcher` has."""
    random, size = np.random.default_rng(0), len(matcher.names)
    attempts, admitted = 0, []
    for _ in range(galleries):
        faces, voices = (random.choice(side.people, size, replace=False) for side in (face, voice))
        face_rows, voice_rows = (
            np.flatnonzero(~np.isin(face.owners, faces)),
            np.flatnonzero(~np.isin(voice.owners, voices)),
        )
        attempts += len(face_rows) * len(voice_rows)
        seen, heard = face.ratios[:, faces][face_rows], voice.ratios[:, voices][voice_rows]
        # Only pairs over both floors for one resident can be admitted; the matcher judges those.
        for f in np.flatnonzero(seen.max(axis=1) > face.floors[face_rows]):
            best = seen[f].argmax()
            for v in np.flatnonzero(heard[:, best] > voice.floors[voice_rows]):
                scores = Scores(seen[f], heard[v], seen[f] + heard[v], voice.seconds[voice_rows[v]])
                if matcher.judge(scores).identity is not None:
                    admitted.append(
                        (face.owners[face_rows[f]], faces[best], voice.owners[voice_rows[v]], voices[best])
                    )
    who = np.array(admitted, int).reshape(-1, 4).T
    return _estimate([(face, who[0], who[1]), (voice, who[2], who[3])], attempts)


def _estimate(events: list[tuple[Side, NDArray[Any], NDArray[Any]]], trials: int) -> Estimate:
    """For each side, `events` has the stranger and the resident of every false accept."""
    rates = np.ones((400, 1))
    for seed, (side, strangers, residents) in enumerate(events):
        drawn = metrics.draws(side.people, len(rates), seed).astype(np.float32)
        pairs = (side.people**2 - np.square(drawn).sum(axis=1, keepdims=True)) / (
            side.people * (side.people - 1)
        )
        rates = rates * drawn[:, strangers] * drawn[:, residents] / np.maximum(pairs, 1e-9)
    return len(events[0][1]) / trials, *metrics.interval(rates.sum(axis=1) / trials)
