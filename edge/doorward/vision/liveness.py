"""Whether a face is alive: skin rather than a print, and a mouth that moves with what is heard."""

import math
from collections import deque
from dataclasses import dataclass, replace
from statistics import median

from doorward.arrays import Floats, Grey, Run
from doorward.bundle import Bundle
from doorward.errors import BundleError
from doorward.vision import lipsync, mouth, texture
from doorward.vision.face import Face
from doorward.vision.inputs import standardised
from doorward.vision.lipsync import KEPT, MOST_DELAY_SECONDS

MOTION_THRESHOLD = 1.8
MOVING_SHARE = 0.2
"""The mouth must move in this share of the frames, which leaves room for pauses between the digits."""
BRISK_SECONDS = 2.6
"""A longer reply is mostly pauses, and need not show more moving frames than one of this length."""
LEAST_REFERENCES = 3
"""And against this many references. One damaged frame shows against two: the one before, and itself."""
REFERENCE_SECONDS = 0.19
"""Frames are compared with one that is renewed this often: about a syllable."""
TEXTURE_SECONDS = 0.09
MARGIN_SECONDS = 0.2
"""Lips move before and after the sound."""

TOO_FEW_FRAMES = "the face was in too few frames during the reply"
STILL_MOUTH = "the mouth did not move during the reply"
OUT_OF_STEP = "the mouth did not move with the sound"
PRINT = "the face looks like a print or a screen"


@dataclass(frozen=True)
class Verdict:
    live: bool
    texture: float
    motion: float
    reason: str
    """Why it is not live; empty if it is."""
    sync: float = 0.0
    """How well the mouth followed the sound: at most 1."""
    delay: float = 0.0
    """The seconds by which the picture seemed to lag the sound."""
    pending: bool = False
    """It is not live, but frames that are still to come may change that."""


class MouthWatch:
    """The motion part, for the frames of one track in their order."""

    def __init__(self) -> None:
        self.lips = lipsync.Lips()
        self._motions: deque[tuple[float, float, float]] = deque(maxlen=KEPT)
        self._reference: mouth.Reference | None = None
        self._since = -math.inf

    def add(self, grey: Grey, face: Face, time: float) -> None:
        if not face.within(grey.shape):  # beyond the edge nothing changes, which would flatter the mouth
            return
        aligned = mouth.aligned(grey, face)
        self.lips.add(aligned, time)
        picture = mouth.detail(aligned)
        if self._reference:
            self._motions.append((self._since, time, self._reference.motion(picture)))
        if time - self._since >= REFERENCE_SECONDS:
            self._reference, self._since = mouth.Reference(picture), time

    def motion(self, start: float, end: float) -> float | None:
        """The score that the most moving frames reach; None if there are too few to tell."""
        start, end = start - MARGIN_SECONDS, end + MARGIN_SECONDS
        scores = sorted(
            (score, since) for since, time, score in self._motions if start <= since and time <= end
        )
        peaks = sorted({since: score for score, since in scores}.values())
        if len(peaks) < LEAST_REFERENCES:
            return None
        moving = round(MOVING_SHARE * len(scores) * min(1, BRISK_SECONDS / (end - start)))
        return min(peaks[-LEAST_REFERENCES], scores[-max(moving, 1)][0])


class Liveness:
    def __init__(self, run: Run, texture_threshold: float) -> None:
        self._run, self.texture_threshold = run, texture_threshold
        self.reset()

    @classmethod
    def of(cls, bundle: Bundle) -> "Liveness":
        spec = bundle.spec("liveness")
        if spec.get("input") != texture.INPUT:
            raise BundleError(f"unknown liveness input {spec.get('input')}; known: {texture.INPUT}")
        threshold = spec.get("settings", {}).get("threshold")
        if not isinstance(threshold, int | float) or not math.isfinite(threshold):
            raise BundleError(f"the bundle in {bundle.path} has no threshold for its liveness model")
        return cls(bundle.network("liveness"), threshold)

    def reset(self) -> None:
        self._mouth = MouthWatch()
        self._textures: deque[tuple[float, float]] = deque(maxlen=KEPT)
        self._latest = -math.inf

    def texture(self, grey: Grey, face: Face) -> float:
        """Higher is more like skin."""
        return float(self._run(standardised(texture.crop(grey, face.pose))).item())

    def add(self, grey: Grey, face: Face, time: float) -> None:
        self._latest = time
        self._mouth.add(grey, face, time)
        if not self._textures or time - self._textures[-1][0] >= TEXTURE_SECONDS:
            self._textures.append((time, self.texture(grey, face)))

    def verdict(
        self, start: float, end: float, speech: Floats | None = None, usual_delay: float = 0.0
    ) -> Verdict:
        """For the samples of `speech`, heard from `start` to `end`. What the face did at other times does not count.

        `usual_delay` is the `delay` of this camera's last verdict. Near it, as near none, less proof is needed.
        """
        if speech is None:
            return self._judge(start, end, lipsync.Agreement(0.0, 0.0, True))
        verdict = self._judge(start, end, self._mouth.lips.agreement(start, speech, usual_delay))
        later = self._latest < end + MOST_DELAY_SECONDS + MARGIN_SECONDS
        return replace(verdict, pending=later and not verdict.live)

    def _judge(self, start: float, end: float, agreement: lipsync.Agreement) -> Verdict:
        start, end = start + agreement.delay, end + agreement.delay
        motion, skin = self._mouth.motion(start, end), self._skin(start, end)
        if motion is None or skin is None:
            return Verdict(False, 0.0, 0.0, TOO_FEW_FRAMES)
        checks = (
            (motion >= MOTION_THRESHOLD, STILL_MOUTH),
            (skin >= self.texture_threshold, PRINT),
            (agreement.enough, OUT_OF_STEP),
        )
        reason = next((reason for passed, reason in checks if not passed), "")
        return Verdict(not reason, skin, motion, reason, agreement.score, agreement.delay)

    def _skin(self, start: float, end: float) -> float | None:
        first, last = start - MARGIN_SECONDS, end + MARGIN_SECONDS
        scores = [score for time, score in self._textures if first <= time <= last]
        return median(scores) if scores else None
