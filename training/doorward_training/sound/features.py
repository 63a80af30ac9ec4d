"""Band power by the door's own front end, at other pitches and tempos too."""

import numpy as np

from doorward.media.arrays import Floats
from doorward.speech.sinc import FrontEnd
from doorward_training import sinc

WARPS = (1.0, 0.9, 1.1)
"""A warped bank hears another pitch and vocal tract."""
TEMPO = 1.15
"""Speech is up to so many times faster or slower, at its own pitch."""


def warped_fronts(bank: Floats, warps: tuple[float, ...] = WARPS) -> list[FrontEnd]:
    return [FrontEnd(sinc.warped(bank, factor)) for factor in warps]


def band_power(front: FrontEnd, samples: Floats) -> Floats:
    """Of one whole recording."""
    front.reset()
    return front.feed(samples)


def crop_at_tempo(power: Floats, frames: int, rng: np.random.Generator) -> Floats:
    """So many frames from anywhere in `power`, which must have `TEMPO` times as many."""
    places = (np.arange(frames) * rng.uniform(1 / TEMPO, TEMPO)).astype(int)
    return power[places + rng.integers(len(power) - places[-1])]
