"""The learned band-pass bank, frozen: a cosine and a sine filter a band, as matrix products."""

import numpy as np

from doorward.errors import BundleError
from doorward.media.arrays import Floats
from doorward.speech.silence import HOP

RATE = 16_000
FRAME_SECONDS = HOP / RATE
STRIDE = HOP // 2
FLOOR = 1e-5
"""Networks hear nothing that is 50 dB or more below their window's mean power."""


class FrontEnd:
    """Turns a stream into band power, 100 frames a second, however the stream is cut into blocks.

    A frame is centred on its 10 ms, and blends four filter positions in the ratio 1:3:3:1.
    """

    def __init__(self, bank: Floats) -> None:
        self._taps, self.bands = len(bank), bank.shape[1] // 2
        # Each filter's second half mirrors its first, so folding the sound halves the multiplications.
        first, second = np.split(np.asarray(bank, np.float32), [self._taps // 2])
        mirrored = second[::-1] * np.repeat([1, -1], self.bands)
        if self._taps % 2 or not np.allclose(first, mirrored, atol=1e-3 * np.abs(bank).max()):
            raise BundleError("the sinc bank is not cosine and sine filters of an even length")
        self._cosines, self._sines = map(np.ascontiguousarray, np.split(first, 2, axis=1))
        self.reset()

    def reset(self) -> None:
        self._waiting: Floats | None = None

    def feed(self, samples: Floats) -> Floats:
        """The frames that these samples complete, as (frames, bands)."""
        taps = self._taps
        if self._waiting is None and len(samples):
            # Not zeros, which would turn a DC offset into a click.
            self._waiting = np.full((taps + STRIDE) // 2, samples[0], np.float32)
        if self._waiting is not None:
            self._waiting = samples = np.concatenate([self._waiting, samples], dtype=np.float32)
        frames = (len(samples) - taps - STRIDE) // HOP
        if frames < 1:
            return np.zeros((0, self.bands), np.float32)
        self._waiting = samples[frames * HOP :]
        size, shape = samples.itemsize, (2 * frames + 2, taps // 2)
        # Overlapping views. The constructor checks their bounds, and costs a tenth of `as_strided`.
        heads: Floats = np.ndarray(shape, np.float32, samples, 0, (STRIDE * size, size))
        backwards, offset = samples[::-1].copy(), (len(samples) - taps) * size
        tails: Floats = np.ndarray(shape, np.float32, backwards, offset, (-STRIDE * size, size))
        power = np.square((heads + tails) @ self._cosines)
        power += np.square((heads - tails) @ self._sines)
        return power[:-2:2] + power[3::2] + 3 * (power[1:-1:2] + power[2::2])


def log_energy(power: Floats) -> Floats:
    """A network's input for one window of frames. It does not depend on how loud the window is."""
    values = power * np.float32(1 / (float(power.sum()) / power.size + 1e-20))
    values += np.float32(FLOOR)
    return np.log(values, out=values)
