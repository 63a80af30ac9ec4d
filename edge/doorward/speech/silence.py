"""Silence removal by level alone, for clean recordings such as training data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.media.arrays import Floats

HOP = 160


def widen(marks: NDArray[np.bool_], reach: int) -> NDArray[np.bool_]:
    """Also mark everything within `reach` places of a mark."""
    if not len(marks):
        return marks
    return np.convolve(marks, np.ones(2 * reach + 1))[reach : reach + len(marks)] > 0


def squeeze(samples: Floats) -> NDArray[Any]:
    """Keep the sound, and 80 ms on each side of it."""
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    if not len(frames) or not np.ptp(frames):
        return samples[:0]
    emphasised = frames[:, 1:] - np.float32(0.9) * frames[:, :-1]
    level = 10 * np.log10(emphasised.var(axis=1) + 1e-14)
    floor, peak = np.percentile(level, [5, 97])
    threshold = np.clip(floor + 8, peak - 35, peak - 18)
    return frames[widen(level > threshold, 8)].ravel()
