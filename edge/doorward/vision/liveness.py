"""Whether a face is alive: skin rather than a print, and a mouth that moves with what is heard."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import median

from doorward.errors import BundleError
from doorward.media.arrays import Floats, Grey, NetworkFunction
from doorward.models.bundle import Bundle
from doorward.vision import texture
from doorward.vision.advice import NotLive
from doorward.vision.face import Face
from doorward.vision.inputs import standardised
from doorward.vision.lipsync import KEPT, MOST_DELAY_SECONDS
from doorward.vision.motion import MotionWatch

MOTION_THRESHOLD = 1.8
BLINK_THRESHOLD = 2.0
TEXTURE_SECONDS = 0.09
MARGIN_SECONDS = 0.2
"""Lips move before and after the sound."""


@dataclass(frozen=True)
class LivenessVerdict:
    live: bool
    texture: float
    motion: float
    reason: NotLive | None
    """Why it is not live, or None if it is."""
    sync: float = 0.0
    """How well the mouth followed the sound: at most 1."""
    delay: float = 0.0
    """The seconds by which the picture seemed to lag the sound."""
    pending: bool = False
    """It is not live, but frames that are still to come may change that."""


class Liveness:
    def __init__(self, run: NetworkFunction, texture_threshold: float) -> None:
        self._run, self.texture_threshold = run, texture_threshold
        self.reset()

    @classmethod
    def of(cls, bundle: Bundle) -> "Liveness":
        spec = bundle.spec("liveness")
        if spec.input != texture.INPUT:
            raise BundleError(f"unknown liveness input {spec.input}; known: {texture.INPUT}")
        threshold = spec.settings.get("threshold")
        if not isinstance(threshold, int | float) or not math.isfinite(threshold):
            raise BundleError(f"the bundle in {bundle.path} has no threshold for its liveness model")
        return cls(bundle.network("liveness"), threshold)

    def reset(self) -> None:
        self._motion = MotionWatch()
        self._textures: deque[tuple[float, float]] = deque(maxlen=KEPT)
        self._latest = -math.inf

    def texture(self, grey: Grey, face: Face) -> float:
        """Higher is more like skin."""
        return float(self._run(standardised(texture.crop(grey, face.pose))).item())

    def add(self, grey: Grey, face: Face, time: float) -> None:
        self._latest = time
        self._motion.add(grey, face, time)
        if not self._textures or time - self._textures[-1][0] >= TEXTURE_SECONDS:
            self._textures.append((time, self.texture(grey, face)))

    def verdict(self, start: float, end: float, speech: Floats, usual_delay: float = 0.0) -> LivenessVerdict:
        """For the samples of `speech`, heard from `start` to `end`. Other times do not count.

        `usual_delay` is the `delay` of this camera's last verdict. Near it, less proof is needed.
        """
        sync, delay, in_step = self._motion.lips.agreement(start, speech, usual_delay)
        span = start + delay - MARGIN_SECONDS, end + delay + MARGIN_SECONDS
        talk, skin = self._motion.talk(*span), self._skin(*span)
        later = self._latest < end + MOST_DELAY_SECONDS + MARGIN_SECONDS
        if talk is None or skin is None:
            return LivenessVerdict(False, 0.0, 0.0, NotLive.TOO_FEW_FRAMES, pending=later)
        reason = _first_failure(
            (talk >= MOTION_THRESHOLD, NotLive.STILL_MOUTH),
            (skin >= self.texture_threshold, NotLive.PRINT),
            (in_step, NotLive.OUT_OF_STEP),
        )
        return LivenessVerdict(not reason, skin, talk, reason, sync, delay, pending=later and bool(reason))

    def silent_verdict(self, start: float, end: float) -> LivenessVerdict:
        """For a visitor who does not speak: skin, and eyes or a mouth that moved between these times.

        It is `pending` while only that sign of life is missing. Then ask again with a later `end`.
        """
        blink, talk, skin = (
            self._motion.blink(start, end),
            self._motion.talk(start, end),
            self._skin(start, end),
        )
        if blink is None or talk is None or skin is None:
            return LivenessVerdict(False, 0.0, 0.0, NotLive.TOO_FEW_FRAMES, pending=True)
        reason = _first_failure(
            (skin >= self.texture_threshold, NotLive.PRINT),
            (blink >= BLINK_THRESHOLD or talk >= MOTION_THRESHOLD, NotLive.STILL_FACE),
        )
        return LivenessVerdict(
            not reason, skin, max(blink, talk), reason, pending=reason == NotLive.STILL_FACE
        )

    def _skin(self, start: float, end: float) -> float | None:
        scores = [score for time, score in self._textures if start <= time <= end]
        return median(scores) if scores else None


def _first_failure(*checks: tuple[bool, NotLive]) -> NotLive | None:
    return next((reason for passed, reason in checks if not passed), None)
