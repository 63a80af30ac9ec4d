"""Allowing for the conditions of a recording, which move every stranger's score.

An echo or a narrow band that enrolment and reply share raises scores, and noise in one of them lowers them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from doorward.media.arrays import Floats, unit


def split_conditions(vectors: Floats, count: int) -> tuple[Floats, Floats]:
    """Rows as unit vectors of who it is, and as `count` conditions from 0 to 1, such as echo and noise.

    An encoder that estimates conditions gives them last, followed by the value that stands for 1. So they
    survive scaling, and a sum of vectors holds their weighted mean.
    """
    if not count:
        return vectors, vectors[:, :0]
    conditions = vectors[:, -count - 1 : -1] / np.maximum(vectors[:, -1:], 1e-6)
    return unit(vectors[:, : -count - 1]), conditions.clip(0, 1)


@dataclass(frozen=True)
class ConditionShift:
    """How far each condition raises strangers' highest scores: in the enrolment, the reply, and both."""

    enrolment: Sequence[float] = ()
    reply: Sequence[float] = ()
    shared: Sequence[float] = ()

    def between(self, replies: Floats, enrolments: Floats) -> Floats:
        """The shift has a row for each reply's conditions, and a column for each enrolment's."""
        return (replies * self.shared + self.enrolment) @ enrolments.T + (replies @ self.reply)[:, None]
