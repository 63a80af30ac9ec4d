"""Mel filter banks, the second paper's MFCC, and vector quantization."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.cluster.vq import kmeans, vq
from scipy.fft import dct, rfft

from doorward.media.arrays import Floats
from doorward.speech.sinc import RATE

FRAME, STEP = 256, 100
FILTERS, COEFFICIENTS = 20, 19


def mel(hertz: Floats) -> Floats:
    """Equation 14."""
    return 2595 * np.log10(1 + hertz / 700)


@cache
def triangles(filters: int, frame: int) -> Floats:
    """(frequencies, filters): evenly spaced on the mel scale, each reaching its neighbours' peaks."""
    pitch = mel(np.fft.rfftfreq(frame, 1 / RATE))
    places = pitch[:, None] / pitch[-1] * (filters + 1) - np.arange(1, filters + 1)
    return np.maximum(1 - np.abs(places), 0).astype(np.float32)


def log_mel(samples: Floats, filters: int, frame: int, step: int) -> Floats:
    """(frames, filters), after pre-emphasis and a Hamming window."""
    emphasised = np.append(samples[:1], samples[1:] - np.float32(0.97) * samples[:-1])
    frames = sliding_window_view(emphasised, frame)[::step] * np.hamming(frame).astype(np.float32)
    return np.log(np.square(np.abs(rfft(frames))) @ triangles(filters, frame) + 1e-8)


def mfcc(samples: Floats) -> Floats:
    """(frames, 19). Coefficient 0 is the loudness, and is left out."""
    return dct(log_mel(samples, FILTERS, FRAME, STEP), norm="ortho")[:, 1 : COEFFICIENTS + 1]


def codebook(vectors: Floats, size: int) -> Floats:
    """Linde, Buzo and Gray's splitting, up to `size` centroids and a tenth of the number of vectors."""
    book = vectors.mean(axis=0, keepdims=True)
    nudge = 0.01 * vectors.std(axis=0)
    for _ in range(int(np.log2(max(1, min(size, len(vectors) // 10))))):
        book = kmeans(vectors, np.concatenate([book + nudge, book - nudge]), thresh=1e-3)[0]
    return book


def distortions(vectors: Floats, books: list[Floats]) -> Floats:
    """For each codebook, the mean distance (Equation 15) from a vector to its nearest centroid."""
    return np.array([vq(vectors, book)[1].mean() for book in books])
