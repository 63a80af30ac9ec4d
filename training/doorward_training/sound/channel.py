"""What lies between a mouth and the door's networks: a room, noise, other talkers, a microphone, a codec."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from doorward.media.arrays import Floats
from doorward.speech.silence import HOP
from doorward.speech.sinc import RATE
from doorward_training.sinc import mel
from doorward_training.sound.codecs import CODECS, Codec
from doorward_training.sound.mixing import add_noise
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import Recording, to_floats
from doorward_training.sound.rooms import Rooms
from doorward_training.sound.split import is_speech

NONE_DB = 60.0
"""Speech that is so far above an echo or a noise is taken to have none."""
COLOURS = 12


@dataclass(frozen=True, eq=False)
class Channel:
    """Levels are of the direct speech over each disturbance. The default changes nothing."""

    response: Floats | None = None
    """The room's impulse response."""
    echo_db: float = NONE_DB
    noise_db: float = NONE_DB
    noise_start: float = 0.0
    """Where in the recorded noise this place's own lies, from 0 to 1."""
    hiss_db: float = NONE_DB
    chatter_db: float = NONE_DB
    colour: Floats | None = None
    """The weights of `colour_shapes` in the microphone's response."""
    band_hertz: tuple[float, float] = (0.0, RATE / 2)
    compression: float = 0.0
    """Gain control if it is positive, and a noise gate if it is negative."""
    codec: Codec | None = None
    quality: float = 1.0

    def without_chatter(self) -> "Channel":
        return replace(self, chatter_db=NONE_DB)


class Channels:
    """Draws channels and plays speech through them, with the rooms, noise and talkers that it is given."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.noise, self._rooms = Noise(recordings), Rooms(recordings)
        self._talkers = [item.samples for item in recordings if is_speech(item) and len(item.samples) > RATE]

    def draw(self, rng: np.random.Generator, dry: float = 0.0) -> Channel:
        """`dry` is the share of channels that change nothing."""
        if rng.random() < dry:
            return Channel()

        def sometimes(chance: float, low: float, high: float, otherwise: float = NONE_DB) -> float:
            return rng.uniform(low, high) if rng.random() < chance else otherwise

        response, echo_db = self._rooms.draw(rng) if rng.random() < 0.5 else (None, NONE_DB)
        top = sometimes(0.1, 3400, 4200, sometimes(0.15, 5000, 7800, RATE / 2))
        return Channel(
            response,
            echo_db,
            noise_db=sometimes(0.5, 2, 28),
            noise_start=rng.random(),
            hiss_db=sometimes(0.3, 8, 40),
            chatter_db=sometimes(0.17 if self._talkers else 0, 7, 22),
            colour=rng.normal(0, rng.uniform(0, 3), COLOURS).astype(np.float32),
            band_hertz=(sometimes(0.2, 50, 350, 0), top),
            compression=sometimes(0.15, -0.3, 0.5, 0),
            codec=CODECS[rng.integers(len(CODECS))] if rng.random() < 0.42 else None,
            quality=rng.random(),
        )

    def play(self, channel: Channel, speech: Floats, rng: np.random.Generator) -> Floats:
        """Rows of speech as they are heard. Each meets other moments of the channel's noise."""
        length = speech.shape[1]
        sound = _levelled(speech)
        if channel.chatter_db < NONE_DB:
            sound = add_noise(
                sound, np.stack([self._chatter(length, rng) for _ in sound]), channel.chatter_db
            )
        if channel.response is not None or channel.colour is not None or channel.band_hertz[1] < RATE / 2:
            sound = self._filtered(channel, sound, rng)
        if channel.compression:
            power = uniform_filter1d(np.square(sound), int(HOP * rng.uniform(5, 40))).clip(0)
            level = power / (power.mean(axis=1, keepdims=True) + 1e-12) + 0.02
            sound = sound * level ** np.float32(-channel.compression / 2)
        sound = _levelled(sound)
        if channel.codec:
            sound = channel.codec.round_trip(sound.ravel(), channel.quality).reshape(sound.shape)
        return sound

    def _filtered(self, channel: Channel, sound: Floats, rng: np.random.Generator) -> Floats:
        """The room, its noise and the microphone, in one pass through the spectrum."""
        rows, length = sound.shape
        tail = 0 if channel.response is None else len(channel.response) // 2  # the rest wraps round, faintly
        size = fft.next_fast_len(length + tail, real=True)
        hertz, shapes = _spectral_axis(size)
        spectrum = fft.rfft(sound, size)
        if channel.response is not None:
            spectrum *= fft.rfft(channel.response, size)
        if channel.noise_db < NONE_DB:
            noise = np.stack([self.noise.near(channel.noise_start, size, rng) for _ in range(rows)])
            spectrum = add_noise(spectrum, fft.rfft(to_floats(noise)), channel.noise_db)
        if channel.hiss_db < NONE_DB:
            white = rng.standard_normal(2 * len(hertz) + 2 * rows, np.float32).view(np.complex64)
            hiss = np.stack([white[row : row + len(hertz)] for row in range(rows)])
            tilt = (1 + hertz / 50) ** np.float32(0.1 - 1.2 * channel.noise_start)
            spectrum = add_noise(spectrum, hiss * tilt, channel.hiss_db)
        bottom, top = channel.band_hertz
        gain = np.ones_like(hertz) if channel.colour is None else 10 ** (channel.colour @ shapes / 20)
        gain *= hertz**3 / (hertz**3 + np.float32(bottom**3))
        if top < RATE / 2:
            gain *= expit((top - hertz) / np.float32(20 + 130 * channel.quality))
        return fft.irfft(spectrum * gain, size)[:, :length]

    def _chatter(self, length: int, rng: np.random.Generator) -> Floats:
        talkers = [self._talkers[n] for n in rng.integers(len(self._talkers), size=rng.choice([1, 1, 3]))]
        parts = [
            np.resize(talker[rng.integers(max(1, len(talker) - length)) :], length) for talker in talkers
        ]
        return np.sum([to_floats(part) for part in parts], axis=0)


@cache
def _spectral_axis(size: int) -> tuple[Floats, Floats]:
    """The frequency of each bin, and curves in decibels whose random sums are smooth responses."""
    hertz, orders = fft.rfftfreq(size, 1 / RATE) + 1e-3, np.arange(1, COLOURS + 1)[:, None]
    shapes = np.cos(np.pi * orders * mel(hertz) / mel(RATE / 2)) * 1.5 / orders**0.75
    return hertz.astype(np.float32), shapes.astype(np.float32)


def _levelled(sound: Floats) -> Floats:
    return np.asarray(sound * (0.6 / (np.abs(sound).max(axis=1, keepdims=True) + 1e-9)), np.float32)
