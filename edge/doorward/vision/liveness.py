"""Whether the face that gave a reply was alive: skin rather than a print, and a mouth that moved."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import median

from doorward.arrays import Grey, Run
from doorward.bundle import Bundle
from doorward.errors import BundleError
from doorward.vision import mouth, texture
from doorward.vision.face import Face
from doorward.vision.inputs import standardised

MOTION_THRESHOLD = 1.8
MOVING_SHARE = 0.2
"""The mouth must move in this share of the frames, which leaves room for pauses between the digits."""
LEAST_REFERENCES = 3
"""And against this many references. One damaged frame shows against two: the one before, and itself."""
REFERENCE_SECONDS = 0.19
"""Frames are compared with one that is renewed this often: about a syllable."""
TEXTURE_SECONDS = 0.09
MARGIN_SECONDS = 0.2
"""Lips move before and after the sound, and camera and microphone are not quite in step."""
KEPT = 2048
"""Scores of frames; no picture is kept but the reference."""


@dataclass(frozen=True)
class Verdict:
    live: bool
    texture: float
    motion: float
    reason: str
    """Why it is not live; empty if it is."""


class MouthWatch:
    """The motion part, for the frames of one track in their order."""

    def __init__(self) -> None:
        self._motions: deque[tuple[float, float, float]] = deque(maxlen=KEPT)
        self._reference: mouth.Reference | None = None
        self._since = -math.inf

    def add(self, grey: Grey, face: Face, time: float) -> None:
        if not face.within(grey.shape):  # beyond the edge nothing changes, which would flatter the mouth
            return
        picture = mouth.detail(grey, face)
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
        return min(peaks[-LEAST_REFERENCES], scores[-round(MOVING_SHARE * len(scores))][0])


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

    def texture(self, grey: Grey, face: Face) -> float:
        """Higher is more like skin."""
        return float(self._run(standardised(texture.crop(grey, face.pose))).item())

    def add(self, grey: Grey, face: Face, time: float) -> None:
        self._mouth.add(grey, face, time)
        if not self._textures or time - self._textures[-1][0] >= TEXTURE_SECONDS:
            self._textures.append((time, self.texture(grey, face)))

    def verdict(self, start: float, end: float) -> Verdict:
        """For the span in which the digits were heard. What the face did at other times does not count."""
        motion = self._mouth.motion(start, end)
        first, last = start - MARGIN_SECONDS, end + MARGIN_SECONDS
        textures = [score for time, score in self._textures if first <= time <= last]
        if motion is None or not textures:
            return Verdict(False, 0.0, 0.0, "the face was in too few frames during the reply")
        skin = median(textures)
        if not motion >= MOTION_THRESHOLD:
            return Verdict(False, skin, motion, "the mouth did not move during the reply")
        if not skin >= self.texture_threshold:
            return Verdict(False, skin, motion, "the face looks like a print or a screen")
        return Verdict(True, skin, motion, "")
