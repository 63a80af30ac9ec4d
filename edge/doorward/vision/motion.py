"""The motion part of liveness: what the lips and the eyes of one tracked face have done."""

import math
from collections import deque

from doorward.media.arrays import Grey
from doorward.vision import lipsync, mouth
from doorward.vision.face import Face
from doorward.vision.lipsync import KEPT

MOVING_SHARE = 0.2
"""The mouth must move in this share of the frames, which leaves room for pauses between the digits."""
BRISK_SECONDS = 2.6
"""A longer reply is mostly pauses, and need not show more moving frames than one of this length."""
LEAST_REFERENCES = 3
"""And against this many references. One damaged frame shows against two: the one before, and itself."""
BLINK_REFERENCES = 2
"""A blink shows as the lids close, and as they open."""
REFERENCE_SECONDS = 0.19
"""Frames are compared with one that is renewed this often: about a syllable."""


class MotionWatch:
    """Takes the frames of one track in their order. Its scores are None if too few frames tell."""

    def __init__(self) -> None:
        self.lips = lipsync.Lips()
        self._changes: deque[tuple[float, float, mouth.Change]] = deque(maxlen=KEPT)
        self._reference: mouth.MouthReference | None = None
        self._since = -math.inf

    def add(self, grey: Grey, face: Face, time: float) -> None:
        if not face.within(grey.shape):  # beyond the edge nothing changes, which would flatter the mouth
            return
        aligned = mouth.aligned(grey, face)
        self.lips.add(aligned, time)
        picture = mouth.detail(aligned)
        if self._reference:
            self._changes.append((self._since, time, self._reference.change(picture)))
        if time - self._since >= REFERENCE_SECONDS:
            self._reference, self._since = mouth.MouthReference(picture), time

    def talk(self, start: float, end: float) -> float | None:
        """The change at the mouth that the most moving frames reach."""
        scores = sorted((change.mouth, since) for since, change in self._between(start, end))
        if len(peaks := _peaks(scores)) < LEAST_REFERENCES:
            return None
        moving = round(MOVING_SHARE * len(scores) * min(1, BRISK_SECONDS / (end - start)))
        return min(peaks[-LEAST_REFERENCES], scores[-max(moving, 1)][0])

    def blink(self, start: float, end: float) -> float | None:
        """The change at the eyes in the clearest blink or glance."""
        peaks = _peaks(sorted((change.eyes, since) for since, change in self._between(start, end)))
        return peaks[-BLINK_REFERENCES] if len(peaks) >= LEAST_REFERENCES else None

    def _between(self, start: float, end: float) -> list[tuple[float, mouth.Change]]:
        return [(since, change) for since, time, change in self._changes if start <= since and time <= end]


def _peaks(scores: list[tuple[float, float]]) -> list[float]:
    """From sorted (score, reference) pairs, the highest score against each reference, in rising order."""
    return sorted({since: score for score, since in scores}.values())
