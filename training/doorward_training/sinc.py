"""SincNet's band-pass filters (Ravanelli and Bengio, 2018), whose only weights are their cut-offs."""

from typing import Any

import keras
import numpy as np
from keras import ops

from doorward.media.arrays import Floats
from doorward.speech.sinc import FLOOR, RATE, STRIDE
from doorward_training.layers import Tensor


def mel(hertz: Any) -> Any:
    return np.log1p(hertz / 700)


class _Bands(keras.layers.Layer):
    """Starts on the mel scale. Each band moves in units of its own width, so one learning rate suits all."""

    def __init__(self, bands: int, taps: int, **options: Any) -> None:
        super().__init__(**{**options, "dtype": "float32"})
        self.bands, self.taps = bands, taps
        edges = 700 * np.expm1(np.linspace(mel(60), mel(7700), bands + 1))
        self._centres = ((edges[1:] + edges[:-1]) / 2).astype(np.float32)
        self._widths = np.diff(edges).astype(np.float32)
        self._seconds = ((np.arange(taps) - (taps - 1) / 2) / RATE).astype(np.float32)[:, None]
        self._window = np.hamming(taps).astype(np.float32)[:, None]
        self.shift = self.add_weight(shape=(bands,), initializer="zeros", name="cutoff_shift")
        self.stretch = self.add_weight(shape=(bands,), initializer="zeros", name="cutoff_stretch")
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "bands": self.bands, "taps": self.taps}

    def centres_and_widths(self) -> tuple[Tensor, Tensor]:
        """In hertz: the cut-offs lie half a width from the centre."""
        centres = ops.clip(ops.multiply(self.shift, self._widths) + self._centres, 30, RATE / 2 - 30)
        return centres, ops.exp(self.stretch) * self._widths

    def _envelope_and_phase(self) -> tuple[Tensor, Tensor]:
        """The difference of two low-pass sincs is one sinc of the band's width times a cosine."""
        centres, widths = self.centres_and_widths()
        angle = np.pi * widths * (np.abs(self._seconds) + 1e-7)
        return ops.sin(angle) / angle * self._window, 2 * np.pi * centres * self._seconds


@keras.saving.register_keras_serializable("doorward")
class SincConv(_Bands):
    """The paper's layer, at stride 1: (batch, samples) to (batch, time, bands). Each filter peaks at 1."""

    def __init__(self, bands: int = 120, taps: int = 251, **options: Any) -> None:
        super().__init__(bands, taps, **options)

    def filters(self) -> Tensor:
        envelope, phase = self._envelope_and_phase()
        return envelope * ops.cos(phase)

    def call(self, samples: Tensor) -> Tensor:
        return ops.conv(samples[:, :, None], self.filters()[:, None, :])


class SincEnergy(_Bands):
    """What `doorward.speech.sinc.FrontEnd` computes: (batch, samples) to (batch, frames, bands) of power."""

    def __init__(self, bands: int = 64, taps: int = 400, **options: Any) -> None:
        super().__init__(bands, taps, **options)

    def filters(self) -> Tensor:
        """(taps, cosines then sines). They block DC, and tilt upwards so that speech comes out level."""
        envelope, phase = self._envelope_and_phase()
        tilt = (self._centres + 300) / (self._centres + 3000)
        envelope = envelope * ops.rsqrt(ops.sum(ops.square(envelope), axis=0)) * tilt
        pairs = ops.concatenate([envelope * ops.cos(phase), envelope * ops.sin(phase)], axis=1)
        return pairs - ops.sum(pairs, axis=0) * (self._window / self._window.sum())

    def frozen(self) -> Floats:
        return ops.convert_to_numpy(self.filters())

    def call(self, samples: Tensor) -> Tensor:
        return band_power(samples, self.filters())


def band_power(samples: Tensor, bank: Tensor) -> Tensor:
    """Taps and samples must be multiples of 80 and 160. Frames start where all their samples exist."""
    taps, bands = bank.shape[0], bank.shape[1] // 2
    blocks = ops.reshape(samples, (-1, samples.shape[1] // STRIDE, STRIDE))
    pairs = ops.square(ops.conv(blocks, ops.reshape(bank, (taps // STRIDE, STRIDE, 2 * bands))))
    power = pairs[..., :bands] + pairs[..., bands:]
    power = ops.reshape(power, (-1, power.shape[1] // 2, 2, bands))
    even, odd = power[:, :, 0], power[:, :, 1]
    return (even + 3 * odd)[:, :-1] + (3 * even + odd)[:, 1:]


def log_energy(power: Tensor) -> Tensor:
    """`doorward.speech.sinc.log_energy`, for a batch."""
    return ops.log(power / (ops.mean(power, axis=(1, 2), keepdims=True) + 1e-15) + FLOOR)


def warped(bank: Floats, factor: float) -> Floats:
    """A bank that hears every frequency as `factor` times higher."""
    from scipy.signal import resample

    taps, fine = len(bank), 16
    places = ((np.arange(taps) - (taps - 1) / 2) / factor + (taps - 1) / 2) * fine
    columns = [np.interp(places, np.arange(taps * fine), c, 0, 0) for c in resample(bank, taps * fine).T]
    return np.array(columns, np.float32).T
