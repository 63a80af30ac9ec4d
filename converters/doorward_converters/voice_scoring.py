"""Fits a speaker encoder's calibration at simulated doors, where echo, noise and codecs move the scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from doorward.identity.calibration import Calibration
from doorward.identity.cohort import Cohort, snorm_vectors
from doorward.identity.conditions import ConditionShift, split_conditions
from doorward.identity.gallery import pool
from doorward.media.arrays import Floats
from doorward_converters import scoring
from doorward_training.heldout import DoorVectors

FLOOR_RATE = 0.018
"""Of impostors at the doors that are kindest to them: those whose enrolment and reply share a bad channel.
They also share the microphone, and often the words. At other doors far fewer pass."""
ENROLLED = (1, 4)
SMOOTHING, PENALTY = 0.1, 1e-4
"""Of the quantile regression, on scores of unit spread."""


@dataclass(frozen=True, eq=False)
class _Trials:
    """One door's trials for one length of reply: a row for each reply, and a column for each person."""

    scores: Floats
    genuine: NDArray[np.bool_]
    replies: Floats
    enrolments: Floats
    """These two hold the conditions."""


_Groups = dict[tuple[float, int, bool], list[_Trials]]
"""By seconds of reply, clips enrolled, and whether the channel is shared."""


def fit(doors: Sequence[DoorVectors], cohort: Floats | None, conditions: int) -> tuple[Calibration, float]:
    """The calibration, and the share of genuine trials under its floor. The encoder has `conditions`."""
    # A bound on the cohort stops no more impostors, and refuses more people who have changed microphone.
    shifts, scored = {}, {}
    for norm in scoring.normalisers(cohort, Cohort):
        groups = _groups(doors, norm, conditions)
        shifts[norm] = _shift([each for group in groups.values() for each in group])
        scored[norm] = _shifted(groups, shifts[norm])
    best, calibration, rejected = scoring.choose(scored, FLOOR_RATE)
    return replace(calibration, shift=shifts[best]), rejected


def _groups(doors: Sequence[DoorVectors], norm: Cohort | None, count: int) -> _Groups:
    groups: _Groups = defaultdict(list)
    for door in doors:
        genuine = door.speakers[:, None] == np.arange(len(door.enrolments))
        for size in ENROLLED:
            pooled = np.stack([pool(rows[:size]) for rows in door.enrolments])
            templates, enrolments = split_conditions(pooled, count)
            enrolled = snorm_vectors(templates, norm)
            for seconds, rows in door.replies.items():
                probes, replies = split_conditions(rows, count)
                scores = snorm_vectors(probes, norm).scores(enrolled)
                groups[seconds, size, door.shared].append(_Trials(scores, genuine, replies, enrolments))
    return groups


def _shift(trials: Sequence[_Trials]) -> ConditionShift:
    """Regresses the score that `FLOOR_RATE` of impostors exceed on the conditions of both sides."""
    if not trials[0].replies.size:
        return ConditionShift()
    rows = []
    for each in trials:
        reply, person = np.nonzero(~each.genuine)
        enrolments, replies = each.enrolments[person], each.replies[reply]
        rows.append(np.column_stack([each.scores[reply, person], enrolments, replies, enrolments * replies]))
    table = np.concatenate(rows).astype(np.float64)
    spread = table[:, 0].std() + 1e-9
    scores, terms = table[:, 0] / spread, table[:, 1:] - table[:, 1:].mean(axis=0)

    def loss(line: Floats) -> tuple[float, Floats]:
        over = (scores - terms @ line[1:] - line[0]) / SMOOTHING
        value = SMOOTHING * np.mean(np.logaddexp(0, over) - FLOOR_RATE * over)
        pull = (FLOOR_RATE - expit(over)) / len(over)
        return value + PENALTY * line[1:] @ line[1:], np.r_[pull.sum(), pull @ terms + 2 * PENALTY * line[1:]]

    start = np.r_[np.quantile(scores, 1 - FLOOR_RATE), np.zeros(terms.shape[1])]
    weights = minimize(loss, start, jac=True, method="L-BFGS-B").x[1:] * spread
    return ConditionShift(*weights.round(4).reshape(3, -1).tolist())


def _shifted(groups: _Groups, shift: ConditionShift) -> scoring.Conditions:
    conditions = defaultdict(list)
    for (seconds, _, _), group in groups.items():
        scores = [(each.scores - shift.between(each.replies, each.enrolments)).ravel() for each in group]
        genuine = np.concatenate([each.genuine.ravel() for each in group])
        conditions[seconds].append(scoring.Scored(np.concatenate(scores), genuine, np.ones(len(genuine))))
    return conditions
