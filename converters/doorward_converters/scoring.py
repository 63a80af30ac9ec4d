"""Fits what the door needs to read a score: cohort normalisation, likelihood ratios, floor and tail."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from doorward.errors import CheckFailed
from doorward.identity import metrics
from doorward.identity.calibration import STEPS_PER_DECADE, Calibration, ScoreScale
from doorward.identity.cohort import UNBOUNDED, Cohort
from doorward.media.arrays import Floats
from doorward_converters import trials
from doorward_training.heldout import HeldOut

FLOOR_RATE = 0.007
"""A borrowed face gets in about as often as a stranger's voice passes its floor, and the reverse.
The limit for that is 2%; the rest is room for people and rooms unlike the validation set's."""
ENROLLED = (1, 5)
COHORT_TOPS = (50, 150, 400)
USUAL_QUANTILE = 0.75
LEAST_GAIN = 0.03
TAIL_TRIALS = 20
GENUINE_PRIOR = 0.1


@dataclass(frozen=True, eq=False)
class Scored:
    """The trials of one condition, such as a size of enrolment. Arrays have an entry for each trial."""

    scores: Floats
    genuine: NDArray[Any]
    weight: Floats

    def threshold(self, rate: Any) -> Floats:
        return metrics.threshold_at(self.scores[~self.genuine], rate, self.weight[~self.genuine])

    def rejected(self, threshold: float) -> float:
        return float(np.average(self.scores[self.genuine] <= threshold, weights=self.weight[self.genuine]))


Conditions = Mapping[float, Sequence[Scored]]
"""By seconds of speech in the probe. Faces have one key."""


def fit(held_out: HeldOut, vectors: Floats, cohort: Floats | None) -> tuple[Calibration, float]:
    """A face calibration from validation embeddings, and the share of genuine trials under its floor."""
    drawn = [trials.draw(held_out.people, held_out.corpora, held_out.sessions, size) for size in ENROLLED]
    scored = {
        norm: {0.0: [Scored(each.scores(vectors, norm), each.genuine, each.weight) for each in drawn]}
        for norm in normalisers(cohort, bounded)
    }
    return choose(scored, FLOOR_RATE)[1:]


def normalisers(members: Floats | None, make: Callable[[Floats, int], Cohort]) -> list[Cohort | None]:
    """The ways to normalise scores that are worth trying. None is the plain cosine."""
    if members is None:
        return [None]
    return [None, *(make(members, top) for top in COHORT_TOPS if 2 * top <= len(members))]


def choose(
    scored: Mapping[Cohort | None, Conditions], rate: float
) -> tuple[Cohort | None, Calibration, float]:
    """The best normaliser, its calibration, and the share of genuine trials under that floor.

    A cohort is used only if it lets clearly more genuine trials over the floor.
    """
    rejected = {norm: _under_floor(each, rate) for norm, each in scored.items()}
    best = min(rejected, key=lambda norm: rejected[norm] * (1 if norm else 1 - LEAST_GAIN))
    calibration = fit_scores(scored[best], rate)
    if best:
        calibration = replace(calibration, cohort_top=best.top, cohort_least=best.least)
    return best, calibration, rejected[best]


def bounded(members: Floats, top: int) -> Cohort:
    """A cohort that takes no vector for further from it than most of its own members are."""
    others = members @ members.T - 2 * np.eye(len(members))
    least = np.quantile(Cohort(members, top).nearest(others), USUAL_QUANTILE, axis=1)
    return Cohort(members, top, np.maximum(least, UNBOUNDED).round(4).tolist())


def fit_scores(conditions: Conditions, rate: float = FLOOR_RATE) -> Calibration:
    """The floor and the tail are those of the condition that is kindest to impostors."""
    impostors = min(np.count_nonzero(~each.genuine) for group in conditions.values() for each in group)
    steps = max(0, math.floor(STEPS_PER_DECADE * math.log10(rate * impostors / TAIL_TRIALS)))
    rates = rate / 10 ** (np.arange(steps + 1) / STEPS_PER_DECADE)
    scales, tails = [], []
    for seconds, group in sorted(conditions.items()):
        slope, offset = _logistic(group)
        tails.append(np.max([each.threshold(rates) for each in group], axis=0) * slope + offset)
        scales.append(ScoreScale(round(seconds, 2), slope, offset, round(float(tails[-1][0]), 4)))
    return Calibration(scales, rate, [round(float(n), 4) for n in np.max(tails, axis=0)])


def _under_floor(conditions: Conditions, rate: float) -> float:
    shares = []
    for group in conditions.values():
        floor = max(float(each.threshold(rate)) for each in group)
        shares += [each.rejected(floor) for each in group]
    return float(np.mean(shares))


def _logistic(group: Sequence[Scored]) -> tuple[float, float]:
    """The line from score to log-likelihood ratio. A slight penalty keeps it finite on easy trials."""
    scores = np.concatenate([each.scores for each in group]).astype(np.float64)
    genuine = np.concatenate([each.genuine for each in group])
    weight = np.concatenate([each.weight for each in group])
    weight = weight * np.where(
        genuine, GENUINE_PRIOR / weight[genuine].sum(), (1 - GENUINE_PRIOR) / weight[~genuine].sum()
    )
    centre, spread = scores[~genuine].mean(), scores[~genuine].std() + 1e-9
    standard, sign, penalty = (scores - centre) / spread, np.where(genuine, -1.0, 1.0), 1e-4

    def loss(line: Floats) -> tuple[float, Floats]:
        margin = sign * (line[0] * standard + line[1])
        pull = weight * sign * expit(margin)
        value = weight @ np.logaddexp(0, margin) + penalty * line[0] ** 2
        return value, np.array([pull @ standard + 2 * penalty * line[0], pull.sum()])

    slope, offset = minimize(loss, np.array([2.0, -5.0]), jac=True, method="L-BFGS-B").x
    if not slope / spread > 1e-3:
        raise CheckFailed("the model does not tell the validation people apart. Train it for longer")
    prior = math.log(GENUINE_PRIOR / (1 - GENUINE_PRIOR))
    return round(float(slope / spread), 4), round(float(offset - slope * centre / spread - prior), 4)
