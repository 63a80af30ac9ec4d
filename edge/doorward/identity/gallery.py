"""What is kept of a resident for matching."""

from dataclasses import dataclass

import numpy as np

from doorward.media.arrays import Floats, unit


@dataclass(frozen=True, eq=False)
class Template:
    """One row for each enrolment sample, as its encoder gave it: a longer vector counts for more."""

    name: str
    faces: Floats
    voices: Floats


def pool(vectors: Floats) -> Floats:
    """One unit vector for a row of samples, or for a single one."""
    return unit(np.atleast_2d(np.asarray(vectors, np.float32)).sum(axis=0))
