"""Acoustic echo cancellation: the door's own voice is taken out of what the microphone hears.

The door knows what it played. It finds that in the sound, however late the microphone is, fits the path
from the loudspeaker while the visitor is still listening, and subtracts what the path predicts. What
subtraction may have missed, as with a loudspeaker that distorts, gives way to comfort noise.
"""

import numpy as np
from numpy.fft import irfft, rfft
from numpy.typing import NDArray

from doorward.media.arrays import Floats
from doorward.media.captured import Sound
from doorward.media.sound import RATE

ECHO_SECONDS = 0.15
"""A speaker's `quiet_since` is this long after its last sample."""
OVERLAP = RATE // 4
"""A reply may begin this many samples before the prompt ends. That is less than the prompt's last digit."""
BLOCK = RATE // 50
TAPS, EARLY_TAPS = 20 * BLOCK, BLOCK
"""The path's length, and how much of it comes before the strongest arrival."""
TAIL_BLOCKS, TAIL_DB_PER_BLOCK = 50, 0.8
"""The echo beyond the path is taken to fade as slowly as in a stairwell."""
FIT_STEPS, RIDGE = 40, 1e-4
CLIPPED = 0.99
"""A sample this loud may have been louder, so the fit leaves it out."""
FOUND_PEAK = 9.0
"""In standard deviations of the correlation. Unrelated sound reaches about 5."""
LEAST_LEAKS, LEAK_MARGIN = (0.03, 0.01), 8.0
"""Sound is muted below these shares of the echo's power, or this many times the share that the fit left."""


class EchoFilter:
    """Serves one prompt. `spoken` is what the speaker was given, or None if it is silent."""

    def __init__(self, spoken: Floats | None) -> None:
        self._spoken = spoken
        self._collected: list[Floats] = []
        self._length = 0
        self._lag: int | None = None
        self._found = self._open = False
        # For each block to come: the echo, the noise to mute it with, and the power below which it is muted.
        self._echo = self._noise = self._limits = np.zeros(0, np.float32)
        self._held = np.zeros(0, np.float32)  # less than a block

    def feed(self, sound: Sound, quiet_since: float) -> Sound | None:
        """Take every sound from the start of the prompt on, and give what may be the visitor's."""
        if self._open:
            return self._cancel(sound.samples, sound) if len(self._limits) else sound
        self._collected.append(sound.samples)
        self._length += len(sound.samples)
        if sound.end <= quiet_since:
            return None
        spoken, quiet = self._spoken, round(min(self._length, (sound.end - quiet_since) * RATE))
        if spoken is not None and self._lag is None:
            lag = locate(spoken, np.concatenate(self._collected))
            self._found = lag is not None
            self._lag = self._length - quiet - len(spoken) - int(ECHO_SECONDS * RATE) if lag is None else lag
        if spoken is None or self._lag is None or self._lag < -RATE // 2:  # the prompt was never played
            self._open, heard = True, np.concatenate(self._collected)
            return Sound(heard[len(heard) - quiet :], sound.end - quiet / RATE)
        if self._length < self._lag + len(spoken):
            return None
        heard, first = np.concatenate(self._collected), self._lag - EARLY_TAPS
        heard = np.pad(heard, (max(0, -first), 0))[max(0, first) :]
        known = (EARLY_TAPS + len(spoken) - OVERLAP) // BLOCK * BLOCK
        self._echo, self._limits, left = _predict(spoken, heard[:known])
        self._noise = _comfort_noise(left, len(self._limits))
        self._open, self._collected = True, []
        return self._cancel(heard[known:], sound)

    def is_own(self, samples: Floats) -> bool:
        """Whether this is the prompt itself, from a microphone so late that `feed` could not find it."""
        if self._spoken is None or self._found:
            return False
        return locate(self._spoken, np.pad(samples, (len(self._spoken), 0))) is not None

    def _cancel(self, samples: Floats, newest: Sound) -> Sound | None:
        """`samples` end where `newest` does."""
        samples = np.concatenate([self._held, samples], dtype=np.float32)
        start, count = newest.end - len(samples) / RATE, min(len(samples) // BLOCK, len(self._limits))
        blocks = samples[: count * BLOCK].reshape(count, BLOCK)
        blocks -= self._echo[:count]
        muted = blocks.var(axis=1) < self._limits[:count]
        blocks[muted] = self._noise[:count][muted]
        self._echo, self._noise, self._limits = self._echo[count:], self._noise[count:], self._limits[count:]
        samples, self._held = np.split(samples, [count * BLOCK if len(self._limits) else len(samples)])
        return Sound(samples, start, newest.after_gap) if len(samples) else None


def locate(spoken: Floats, heard: Floats) -> int | None:
    """The sample of `heard` at which `spoken` begins, if it is there, by GCC-PHAT."""
    blocks = np.nan_to_num(np.pad(heard, (0, -len(heard) % BLOCK))).reshape(-1, BLOCK)
    blocks -= blocks.mean(axis=1, keepdims=True)
    blocks /= blocks.std(axis=1, keepdims=True) + 1e-9  # or one loud word would make chance peaks
    size = _fft_size(len(spoken) + blocks.size)
    cross = rfft(blocks.ravel(), size) * rfft(spoken, size).conj()
    strength = np.abs(cross)
    match = np.abs(irfft(cross / (strength + 1e-3 * strength.mean() + 1e-20), size))
    lag = int(match[: len(heard)].argmax())
    return lag if match[lag] > FOUND_PEAK * np.sqrt(np.square(match).mean()) else None


def _predict(spoken: Floats, heard: Floats) -> tuple[Floats, Floats, Floats]:
    """The blocks of echo that follow `heard`, the power that each may leave, and `heard` less its echo."""
    raw = np.nan_to_num(heard, posinf=0, neginf=0)
    heard = raw - raw.mean()
    path, known = _fit_path(spoken, heard, np.abs(raw) < CLIPPED), len(heard) // BLOCK
    size = _fft_size(len(spoken) + TAPS)
    spectrum = rfft(spoken, size)
    echo = irfft(spectrum * rfft(path, size), size)[: len(spoken) + TAPS].clip(-1, 1)
    # Powers add without regard to phase, so they hold also for what the path predicts badly. Distortion
    # follows the path. The path's own errors, and a longer echo than it covers, linger evenly.
    powers, taps = _block_powers(np.pad(spoken, (0, BLOCK))), _block_powers(path)
    fading = 10 ** (-TAIL_DB_PER_BLOCK / 10 * np.arange(TAIL_BLOCKS))
    along = np.convolve(np.concatenate([taps, taps[-5:].mean() * fading]), [0.25, 0.5, 0.25], "same")
    even = np.concatenate([np.ones(len(taps)), fading])
    shapes = np.stack([np.convolve(powers, profile) for profile in (along, even)], axis=1)
    shapes *= _block_powers(echo[: len(heard)]).sum() / (shapes[:known].sum(axis=0) + 1e-20)
    left = _block_powers(heard - echo[: len(heard)])
    left = np.maximum(0, left - 1.5 * np.percentile(left, 10))  # steady noise is not the door's
    shares = np.linalg.lstsq(shapes[:known], left, rcond=None)[0]
    # A fit can explain away a long echo in what it has seen. The path's last quarter still shows it.
    last = np.square(np.abs(spectrum * rfft(path[-TAPS // 4 :], size))).sum() / size * 2
    shares[1] = max(shares[1], 4 * last / (np.square(echo).sum() + 1e-20))
    limits = shapes[known:] @ np.maximum(LEAK_MARGIN * shares, LEAST_LEAKS)
    echo = np.pad(echo, (0, len(shapes) * BLOCK - len(echo)))
    past, coming = np.split(echo.astype(np.float32), [len(heard)])
    return coming.reshape(-1, BLOCK), limits.astype(np.float32), raw - past


def _comfort_noise(sound: Floats, count: int) -> Floats:
    """Blocks of noise like the sound's quietest. After true silence, a hiss would pass for a consonant."""
    blocks = sound.reshape(-1, BLOCK)
    quietest = blocks[np.argsort(blocks.var(axis=1))[:3]]
    shape = np.sqrt(np.square(np.abs(rfft(quietest - quietest.mean()))).mean(axis=0) / BLOCK)
    hiss = np.random.default_rng(0).standard_normal((count, BLOCK), np.float32)
    return (irfft(rfft(hiss) * shape) + quietest.mean()).astype(np.float32)


def _fit_path(spoken: Floats, heard: Floats, usable: NDArray[np.bool_]) -> Floats:
    """The impulse response that best turns `spoken` into `heard`, by preconditioned conjugate gradients."""
    size, spoken = _fft_size(len(heard) + TAPS), spoken[: len(heard)]
    spectrum = rfft(spoken, size)
    # Speech is far stronger at some pitches than at others. Evening that out saves most of the steps.
    lags = irfft(np.square(np.abs(spectrum)), size)[:TAPS] * np.linspace(1, 0, TAPS, endpoint=False)
    ridge = RIDGE * float(lags[0])
    power = 2 * rfft(lags, 2 * TAPS).real - lags[0] + ridge

    def correlated(sound: Floats) -> Floats:
        return irfft(rfft(sound * usable, size) * spectrum.conj(), size)[:TAPS]

    path, direction = np.zeros(TAPS, np.float32), np.zeros(TAPS, np.float32)
    gradient, before = correlated(heard), 1.0
    for _ in range(FIT_STEPS):
        evened = irfft(rfft(gradient, 2 * TAPS) / power)[:TAPS].astype(np.float32)
        if (now := float(gradient @ evened)) < 1e-20:
            break
        direction, before = evened + now / before * direction, now
        change = correlated(irfft(rfft(direction, size) * spectrum, size)[: len(heard)]) + ridge * direction
        step = now / float(direction @ change)
        path, gradient = path + step * direction, gradient - step * change
    return path


def _block_powers(samples: Floats) -> Floats:
    return np.square(samples[: len(samples) // BLOCK * BLOCK]).reshape(-1, BLOCK).mean(axis=1)


def _fft_size(least: int) -> int:
    """A length that transforms quickly."""
    return min(factor << (-(-least // factor) - 1).bit_length() for factor in (1, 3, 5))
