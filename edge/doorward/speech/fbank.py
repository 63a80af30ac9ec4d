"""Kaldi's log mel filter banks, which most public speaker encoders take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from doorward.errors import BundleError
from doorward.media.arrays import Floats
from doorward.speech.silence import HOP
from doorward.speech.sinc import RATE

BANDS = 80
LENGTH, PADDED = 400, 512
"""The samples in a frame, and in its Fourier transform."""
OVERHANG = -(-(LENGTH - HOP) // HOP)
"""The hops that the last frame reaches past its own."""
LOWEST_HERTZ = 20
PRE_EMPHASIS = np.float32(0.97)
FULL_SCALE = np.float32(32768)
"""Kaldi reads samples as 16-bit integers."""
WINDOWS = {"povey": np.hanning(LENGTH) ** 0.85, "hamming": np.hamming(LENGTH)}


class FilterBank:
    """`compute-fbank-feats` with its defaults and no dither, then (value - mean) × scale.

    Unless the `input` entry gives a mean, it is each band's own over the samples, which is Kaldi's CMN.
    """

    def __init__(self, spec: Mapping[str, Any]) -> None:
        if (window := spec.get("window", "povey")) not in WINDOWS:
            raise BundleError(f"unknown filter bank window {window!r}; known: {', '.join(WINDOWS)}")
        self._window = WINDOWS[window].astype(np.float32)
        self._filters = _triangles(spec.get("bands", BANDS))
        self._mean = np.array(spec["mean"], np.float32) if "mean" in spec else None
        self._scale = np.array(spec.get("scale", 1), np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """A row for each whole frame of 16 kHz samples."""
        frames = sliding_window_view(samples * FULL_SCALE, LENGTH)[::HOP]
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames -= PRE_EMPHASIS * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
        power = np.square(np.abs(np.fft.rfft(frames * self._window, PADDED)), dtype=np.float32)
        values = np.log(np.maximum(power @ self._filters, np.finfo(np.float32).eps))
        return (values - (values.mean(axis=0) if self._mean is None else self._mean)) * self._scale


def _triangles(bands: int) -> Floats:
    """A column for each band. The slopes are straight on the mel scale."""
    mels = np.log1p(np.fft.rfftfreq(PADDED, 1 / RATE) / 700)
    edges, step = np.linspace(np.log1p(LOWEST_HERTZ / 700), mels[-1], bands + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / step).astype(np.float32)
