"""How a staged porch carries sound, and how late its sensors are."""

from dataclasses import dataclass

import numpy as np

from doorward.media.arrays import Floats
from doorward.media.sound import RATE

ECHO_LEVEL = 0.5
"""The reflections' amplitude, as a share of the direct sound's."""


@dataclass(frozen=True)
class Porch:
    door_gain: float = 0.5
    """How loud the door's own voice is at the microphone. From about 1.5 on, the microphone clips."""
    echo_seconds: float = 0.0
    """How long a sound takes to fade by 60 dB."""
    camera_delay: float = 0.0
    microphone_delay: float = 0.0

    def door(self, samples: Floats) -> Floats:
        return self._echoed(np.float32(self.door_gain) * samples, seed=0)

    def visitor(self, samples: Floats) -> Floats:
        return self._echoed(samples, seed=1)

    def _echoed(self, samples: Floats, seed: int) -> Floats:
        if not (length := round(self.echo_seconds * RATE)) or not len(samples):
            return samples
        response = np.random.default_rng(seed).normal(size=length) * np.logspace(0, -3, length)
        response *= ECHO_LEVEL / np.linalg.norm(response)
        response[0] = 1
        size = 1 << (len(samples) + length).bit_length()
        echoed = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))
        return echoed[: len(samples) + length].astype(np.float32)
