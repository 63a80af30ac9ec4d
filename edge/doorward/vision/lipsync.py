"""Whether a mouth moves with a sound, and by how much the picture lags.

Measures of the lips and the levels of bands of the sound are mixed into pairs of signals that go together in
real speech (canonical correlation analysis). The first pair is the mouth's opening and the vowels' loudness;
the second is mostly the lips' rounding and the sound's dullness.
"""

import math
from collections import deque
from functools import cache
from operator import sub
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from doorward.media.arrays import Floats

RATE = 16_000
STEP_SECONDS = 0.02
MOST_DELAY_SECONDS = 1.5
"""How far the picture may lag the sound, as a network camera's does."""
SLACK_SECONDS = 0.2
"""Allowed beyond that, and for a picture that comes before the sound."""
EDGE_STEPS = 10
"""Lips move before and after the sound."""
BAND_EDGES_HZ = (100, 300, 500, 750, 1100, 1600, 2300, 3300, 5000, 8000)
RANGE_DB = 40.0
"""Below a band's loudest moment; and half as much again below the loudest of all."""
SMOOTHING_STEPS, TREND_STEPS = 1.4, 7.0
"""The Gaussians whose difference keeps what changes at the pace of syllables."""
SPARSE_SECONDS = 0.13
KEPT = 2048

LIP_WEIGHTS = np.array(
    [
        [0.47, 0.51, -0.12, -0.07, 0.08, 0.03, 0.13],
        [0.19, 0.17, -0.81, -0.28, 0.44, -0.32, -0.15],
        [0.83, -0.08, 0.04, -0.53, -0.28, -0.24, -0.36],
    ],
    np.float32,
)
BAND_WEIGHTS = np.array(
    [
        [0.37, -0.29, 0.97, 0.61, 0.19, -0.05, 0.22, 0.04, -0.4],
        [-0.45, 0.76, -0.25, 0.71, 0.95, -0.08, -1.42, -1.01, 0.06],
        [-0.04, 0.52, 0.38, -0.77, -1.12, 0.44, 0.87, -0.99, -0.85],
    ],
    np.float32,
)
SHARES = np.array([0.56, 0.3, 0.14], np.float32)
"""These three come from `doorward_training.liveness.lipfit`."""
OPENING_HANDICAP = 0.33
"""The first pair, or the mouth's darkness, may stand alone, less this much: a beard can spoil the rest."""

LEAST_SCORE = 0.43
LEAST_USUAL_SCORE = 0.33
"""Among many delays some agree by chance, so an unusual one must agree better."""
USUAL_SECONDS = -0.06, 0.16
"""The delays, around none and around the camera's usual one, for which the lower score is enough."""

_DARKNESS = 3
"""Its place among the measures."""
_LIP_MIXES = np.vstack([LIP_WEIGHTS, np.eye(LIP_WEIGHTS.shape[1], dtype=np.float32)[_DARKNESS]])
_BAND_MIXES = np.vstack([BAND_WEIGHTS, BAND_WEIGHTS[0]])
"""The pairs, and then the mouth's darkness with the first pair's sound."""
_STEP = round(STEP_SECONDS * RATE)
_WINDOW = np.hanning(_STEP).astype(np.float32)
_HERTZ = (np.arange(_STEP) + 1) // 2 * RATE / _STEP
"""Of each value in OpenCV's packed spectrum: the mean, and then real and imaginary parts by turns."""
_BANDS = np.equal.outer(np.digitize(_HERTZ, BAND_EDGES_HZ[:-1]), range(1, len(BAND_EDGES_HZ))).astype(
    np.float32
)
_LOWER_FACE = np.s_[13:44, 9:35]
"""Of `mouth.VIEW`. The regions below lie within it."""
_NOSE, _UPPER_LIP, _LOWER_LIP, _CHIN = (
    np.s_[0:10, 7:19],
    np.s_[11:15, 9:17],
    np.s_[18:22, 9:17],
    np.s_[22:30, 7:19],
)
_LEFT_CORNER, _RIGHT_CORNER, _MOUTH = np.s_[14:19, 4:8], np.s_[14:19, 18:22], np.s_[12:22, 8:18]


class Agreement(NamedTuple):
    score: float
    """How well the mouth follows the sound: at most 1."""
    delay: float
    enough: bool


class Lips:
    """The shape of one track's mouth over time. It keeps no picture but the last."""

    def __init__(self) -> None:
        self._rows: deque[tuple[float, ...]] = deque(maxlen=KEPT)
        self._last: cv2.typing.MatLike | None = None
        self._parted = self._dropped = self._spread = 0.0

    def add(self, face: Floats, time: float) -> None:
        """`face` is in `mouth.VIEW`, in grey levels."""
        lower = face[_LOWER_FACE]
        lower = lower * np.float32(128 / (_mean(lower[_NOSE]) + 1))
        if self._last is not None:
            flow = cv2.calcOpticalFlowFarneback(self._last, lower, None, 0.5, 0, 5, 2, 5, 1.1, 0)
            self._parted += cv2.mean(flow[_LOWER_LIP])[1] - cv2.mean(flow[_UPPER_LIP])[1]
            self._dropped += cv2.mean(flow[_CHIN])[1] - cv2.mean(flow[_NOSE])[1]
            self._spread += cv2.mean(flow[_RIGHT_CORNER])[0] - cv2.mean(flow[_LEFT_CORNER])[0]
        self._last, mouth = lower, lower[_MOUTH]
        brightness, contrast = cv2.meanStdDev(mouth)
        upright = cv2.norm(mouth[:, 1:], mouth[:, :-1], cv2.NORM_L1)
        level = cv2.norm(mouth[1:], mouth[:-1], cv2.NORM_L1)
        shape = self._parted, self._dropped, self._spread, -brightness.item(), contrast.item(), upright, level
        self._rows.append((time, *shape))

    def signals(self, start: float, steps: int) -> Floats:
        """A column of unit variance for each measure, with a row for each step from `start` on."""
        rows = np.array(self._rows)
        times = start + STEP_SECONDS * (np.arange(steps) + 0.5)
        columns = [np.interp(times, rows[:, 0], column - column[-1]) for column in rows.T[1:]]
        signals = _syllabic(np.array(columns, np.float32).T)
        centred = signals - np.add.reduce(signals) / steps
        return signals / (np.sqrt(np.add.reduce(centred * centred) / steps) + np.float32(1e-6))

    def agreement(self, start: float, speech: Floats, usual_delay: float = 0.0) -> Agreement:
        """With `speech` that was heard from `start` on, at the best delay that the frames reach so far."""
        slack, steps = round(SLACK_SECONDS / STEP_SECONDS), len(speech) // _STEP
        reach = self._rows[-1][0] - start - steps * STEP_SECONDS if self._rows else -math.inf
        count = slack + 1 + min(reach, MOST_DELAY_SECONDS + SLACK_SECONDS) / STEP_SECONDS
        if count < 1 or not steps:
            return Agreement(0.0, 0.0, False)
        sound = _BAND_MIXES @ levels(speech).T
        span = start - (slack + EDGE_STEPS) * STEP_SECONDS, int(count) + sound.shape[1] - 1
        lips, known = self.signals(*span), self._known(*span)
        found = _correlations(_LIP_MIXES @ lips.T, sound, known)
        scores = np.maximum(SHARES @ found[:-1], np.maximum(found[0], found[-1]) - OPENING_HANDICAP)
        delays = (np.arange(len(scores)) - slack) * STEP_SECONDS
        offsets = delays - np.array([[0], [usual_delay]])
        usual = ((offsets > USUAL_SECONDS[0] - 1e-6) & (offsets < USUAL_SECONDS[1] + 1e-6)).any(axis=0)
        enough = scores >= np.where(usual, LEAST_USUAL_SCORE, LEAST_SCORE)
        best = (scores + enough).argmax()
        return Agreement(float(scores[best]), float(delays[best]), bool(enough[best]))

    def _known(self, start: float, steps: int) -> Floats:
        """1 for each step that counts. Between frames that are a syllable apart, the mouth is unknown."""
        times = [row[0] for row in self._rows]
        if len(times) < 2 or median(map(sub, times[1:], times)) < SPARSE_SECONDS:
            return np.ones(steps)
        return np.isin(np.arange(steps), (np.array(times) - start) // STEP_SECONDS).astype(np.float64)


def levels(speech: Floats) -> Floats:
    """A column for each band, in bels, with a row for each step and `EDGE_STEPS` of quiet at both ends."""
    frames = np.asarray(speech[: len(speech) // _STEP * _STEP], np.float32).reshape(-1, _STEP).clip(-8, 8)
    cv2.patchNaNs(frames, 0)
    frames *= _WINDOW
    cv2.dft(frames, frames, cv2.DFT_ROWS)
    frames *= frames
    bels = np.log10(_BANDS.T @ frames.T + np.float32(1e-12))
    loudest = bels.max(axis=1, keepdims=True)
    bels = np.maximum(bels, np.maximum(loudest, loudest.max() - RANGE_DB / 20) - RANGE_DB / 10)
    padded = np.zeros((len(frames) + 2 * EDGE_STEPS, len(bels)), np.float32)
    padded[EDGE_STEPS:-EDGE_STEPS] = (bels - bels.min(axis=1, keepdims=True)).T
    return _syllabic(padded)


def _mean(region: Floats) -> float:
    return cv2.mean(region)[0]


@cache
def _syllabic_kernel() -> Floats:
    smooth, trend = (
        cv2.getGaussianKernel(round(8 * sigma + 1) | 1, sigma).ravel()
        for sigma in (SMOOTHING_STEPS, TREND_STEPS)
    )
    return np.asarray(np.pad(smooth, (len(trend) - len(smooth)) // 2) - trend, np.float32)


def _syllabic(columns: Floats) -> Floats:
    unchanged = np.ones(1, np.float32)
    rows = cv2.sepFilter2D(columns.T, -1, _syllabic_kernel(), unchanged, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(rows, np.float32).T


def _correlations(longer: Floats, shorter: Floats, known: Floats) -> Floats:
    """Pearson's, row by row, for each place of `shorter` along `longer`, over the steps that are `known`."""
    seen, heard, ones = known * longer, shorter.astype(np.float64, order="C"), np.ones(shorter.shape[1])
    count = np.maximum(np.correlate(known, ones), 1)
    sums = [
        [np.correlate(*pair) for pair in ((x, ones), (known, y), (xx, ones), (known, yy), (x, y))]
        for x, y, xx, yy in zip(seen, heard, seen * seen, heard * heard, strict=True)
    ]
    sum_seen, sum_heard, squares_seen, squares_heard, products = np.array(sums).swapaxes(0, 1)
    spreads = (squares_seen - sum_seen**2 / count) * (squares_heard - sum_heard**2 / count)
    return (products - sum_seen * sum_heard / count) / np.sqrt(np.maximum(spreads, 0) + 1e-6)
