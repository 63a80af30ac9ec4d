"""Impulse responses: measured ones from the sources, and simulated ones."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter

from doorward.media.arrays import Floats
from doorward.speech.sinc import RATE
from doorward_training.sound.recordings import Recording, to_floats
from doorward_training.sound.split import is_room

DIRECT = RATE // 400
"""The direct sound is what arrives within 2.5 ms of the peak."""
LONGEST = RATE * 3 // 4
SIMULATED = 0.25
"""The share of simulated rooms, where there are measured ones."""


class Rooms:
    def __init__(self, recordings: Sequence[Recording]) -> None:
        responses = [to_floats(item.samples) for item in recordings if is_room(item)]
        from_peak = [response[max(0, np.abs(response).argmax() - DIRECT) :] for response in responses]
        self._measured = [response[:LONGEST] for response in from_peak if response[2 * DIRECT :].any()]

    def draw(self, rng: np.random.Generator) -> tuple[Floats, float]:
        """A room, from nearer or further than it was measured, and its direct-to-reverberant ratio in dB."""
        if self._measured and rng.random() > SIMULATED:
            response = self._measured[rng.integers(len(self._measured))].copy()
        else:
            response = _simulated(rng)
        direct, echoes = np.split(response, [2 * DIRECT])
        ratio_db = rng.uniform(-3, 15)
        echoes *= np.linalg.norm(direct) / np.linalg.norm(echoes) * 10 ** (-ratio_db / 20)
        return response, ratio_db


def _simulated(rng: np.random.Generator) -> Floats:
    """Reflections that grow denser and duller as they fade."""
    seconds, decay_seconds = np.arange(LONGEST) / RATE, rng.uniform(0.12, 0.9)
    arrivals = rng.normal(size=LONGEST) * (rng.random(LONGEST) < (seconds / rng.uniform(0.01, 0.06)) ** 2)
    dull = lfilter([0.3], [1, -0.7], arrivals)
    fading = 10 ** (-3 * seconds / decay_seconds)
    response = dull * fading + (arrivals - dull) * fading ** rng.uniform(1, 2)
    response[: 2 * DIRECT] = np.arange(2 * DIRECT) == DIRECT
    return response.astype(np.float32)
