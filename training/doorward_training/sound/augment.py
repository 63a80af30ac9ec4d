"""Other speeds, rooms, microphones and noise, applied to a batch on the training device."""

from typing import Any

import keras
import numpy as np
from keras import ops

from doorward.arrays import Floats
from doorward.speech.sinc import RATE
from doorward_training.layers import Tensor
from doorward_training.sinc import mel

SPEEDS = (1.0, 0.9, 1.1, 0.8, 1.2)
"""A batch is five equal parts, played at these speeds."""
ROWS_PER_NOISE = 5


def add_noise(speech: Tensor, noise: Tensor, snr_db: Tensor) -> Tensor:
    """Along the last axis. Spectra will do as well as samples."""
    speech_power, noise_power = (ops.mean(ops.square(x), axis=-1, keepdims=True) for x in (speech, noise))
    return speech + noise * ops.sqrt(speech_power / (noise_power + 1e-12)) * _gain(-snr_db)


def colour_shapes(hertz: Floats) -> Floats:
    """Curves in decibels, whose random sums are smooth frequency responses."""
    orders = np.arange(1, 13)[:, None]
    return (np.cos(np.pi * orders * mel(hertz) / mel(RATE / 2)) * 1.5 / orders**0.75).astype(np.float32)


def _gain(decibels: Tensor) -> Tensor:
    return ops.exp(decibels * float(np.log(10) / 20))


def _spectrum(samples: Tensor) -> Tensor:
    """Real parts, then imaginary parts."""
    return ops.concatenate(ops.rfft(samples), axis=-1)


class Augment(keras.layers.Layer):
    """Works on spectra, where a change of speed is a cut, and a room or a microphone a product."""

    def __init__(self, rows: int, samples: int, seed: int, noise_db: float, babble_db: float) -> None:
        """Makes rows of `samples`, a multiple of 10, from rows that are 1.2 times as long."""
        super().__init__(dtype="float32", autocast=False)
        self.rows, self.samples, self.noise_db, self.babble_db = rows, samples, noise_db, babble_db
        self.seeds = keras.random.SeedGenerator(seed)
        self._hertz = np.tile(np.fft.rfftfreq(samples, 1 / RATE), 2).astype(np.float32)
        self.built = True

    def at_speeds(self, speech: Tensor) -> Tensor:
        bins, parts = self.samples // 2 + 1, []
        speech = ops.reshape(speech, (self.rows, speech.shape[1]))  # TensorFlow forgets the batch size
        for speed, rows in zip(SPEEDS, ops.split(ops.cast(speech, "float32"), len(SPEEDS)), strict=True):
            halves = [half[:, :bins] for half in ops.rfft(rows[:, : round(self.samples * speed)] / 32768)]
            parts.append(ops.concatenate([ops.pad(h, [(0, 0), (0, bins - h.shape[1])]) for h in halves], -1))
        return ops.concatenate(parts)

    def waveform(self, spectrum: Tensor) -> Tensor:
        return ops.irfft(tuple(ops.split(spectrum, 2, axis=-1)), fft_length=self.samples)

    def call(self, spectrum: Tensor, noise: Tensor) -> Tensor:
        """From the result of `at_speeds`, and a fifth as many rows of recorded noise, to samples."""
        rows, noise = self.rows, ops.reshape(noise, (self.rows // ROWS_PER_NOISE, self.samples))
        draws = iter(ops.unstack(keras.random.uniform((32, rows, 1), seed=self.seeds)))
        normal = keras.random.normal((rows, len(self._hertz)), seed=self.seeds)

        def between(low: float, high: float) -> Tensor:
            return low + (high - low) * next(draws)

        def sometimes(chance: float, changed: Tensor, same: Tensor) -> Tensor:
            return ops.where(next(draws) < chance, changed, same)

        silent = ops.max(ops.abs(spectrum), axis=-1, keepdims=True) == 0
        room = self._room(normal, between(0.1, 0.7), sometimes(0.4, between(-2, 18), 100.0))
        speech = _filter(spectrum, room) * self._colour(rows, sometimes(0.7, between(0, 3), 0.0))
        top = sometimes(0.3, between(3400, 4200), sometimes(0.35, between(5500, 8000), 9000.0))
        bottom = sometimes(0.25, between(50, 350), 1.0)
        band = ops.sigmoid((top - self._hertz) / between(20, 200))
        band *= ops.sigmoid(4 * ops.log((self._hertz + 1e-3) / bottom))

        hiss = ops.flip(normal, 0) * ops.exp(between(-1.1, 0.1) * np.log1p(self._hertz / 50))
        recorded = ops.tile(_spectrum(ops.cast(noise, "float32")), (ROWS_PER_NOISE, 1))
        other = sometimes(0.6, recorded, hiss) * self._colour(rows, between(0, 5))
        mixed = add_noise(speech, other, sometimes(0.55, self.noise_db + between(0, 25), 100.0))
        mixed = add_noise(mixed, hiss, sometimes(0.5, between(20, 50), 100.0))
        babble = sum(ops.roll(spectrum, shift, axis=0) for shift in (1, 2, 3))
        mixed = add_noise(mixed, babble, sometimes(0.15, between(self.babble_db, 25), 100.0))
        # The noise may or may not have passed through the speech's band limit.
        mixed = speech * band + (mixed - speech) * sometimes(0.6, band, 1.0)
        samples = self.waveform(ops.where(silent, other * band, mixed))
        samples = samples / (ops.max(ops.abs(samples), axis=-1, keepdims=True) + 1e-9)
        return ops.clip(samples * sometimes(0.05, between(1, 4), 1.0), -1, 1)

    def _room(self, normal: Tensor, decay_seconds: Tensor, direct_db: Tensor) -> Tensor:
        seconds = np.arange(1, RATE // 2, dtype=np.float32) / RATE
        tail = (
            normal[:, : len(seconds)] * _gain(-60 / decay_seconds * seconds) * (seconds > 0.002).astype("f")
        )
        tail = tail * ops.rsqrt(ops.sum(ops.square(tail), axis=-1, keepdims=True)) * _gain(-direct_db)
        response = ops.concatenate([ops.ones_like(direct_db), tail], axis=-1)
        return _spectrum(ops.pad(response, [(0, 0), (0, self.samples - RATE // 2)]))

    def _colour(self, rows: int, strength_db: Tensor) -> Tensor:
        """A smooth random frequency response."""
        shapes = colour_shapes(self._hertz)
        return _gain(
            ops.matmul(keras.random.normal((rows, len(shapes)), seed=self.seeds) * strength_db, shapes)
        )


def _filter(spectrum: Tensor, response: Tensor) -> Tensor:
    (a, b), (c, d) = ops.split(spectrum, 2, axis=-1), ops.split(response, 2, axis=-1)
    return ops.concatenate([a * c - b * d, a * d + b * c], axis=-1)


def mask(energy: Tensor, seeds: Any, frames: int, bands: int) -> Tensor:
    """SpecAugment: in half of the rows, blank up to so many neighbouring frames, and likewise bands."""
    draws = keras.random.uniform((2, 2, energy.shape[0], 1, 1), seed=seeds)
    for axis, most in ((1, frames), (2, bands)):
        places = np.expand_dims(np.arange(energy.shape[axis], dtype=np.float32), (0, 3 - axis))
        centre, reach = draws[axis - 1, 0] * energy.shape[axis], (draws[axis - 1, 1] - 0.5) * most
        hidden = ops.abs(centre - places) < reach
        energy = ops.where(hidden, ops.mean(energy, axis=axis, keepdims=True), energy)
    return energy
