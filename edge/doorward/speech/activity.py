"""Voice activity, read from the digit network, which has learned what noise sounds like."""

import numpy as np
from numpy.typing import NDArray

from doorward.media.arrays import Floats
from doorward.speech.digits import ACTIVITY, BLANK, WORD_CLASSES

REACH = 2
"""Later rows that can still change whether a step goes to the speaker encoder."""


def speech_steps(rows: Floats) -> NDArray[np.bool_]:
    """Every step that holds a word counts, so the speaker check covers the sound that carried the digits."""
    return (rows[:, ACTIVITY] > 0) | (rows[:, :WORD_CLASSES].argmax(axis=1) != BLANK)
