"""What the texture network sees, to tell skin from a print or a screen."""

import cv2
import numpy as np

from doorward.arrays import Floats, Grey
from doorward.vision import align

VIEW = align.View(64, 42, 12)
"""From the brows to the lips: a background would give away the room rather than the surface."""
INPUT = {"kind": "tone_and_grain", "size": VIEW.size}
"""The model's `input` entry in the manifest."""
_LEVELS = np.arange(256, dtype=np.float32)


def crop(grey: Grey, pose: align.Pose) -> Grey:
    return align.sample(grey, *VIEW.placement(pose), VIEW.size)


def tone_and_grain(face: Grey) -> Floats:
    """Two channels, from -1 to 1 and free of the exposure: log brightness, and its finest detail."""
    mean = cv2.mean(face)[0]
    black = 0.1 * mean + 2
    tone = cv2.LUT(face, np.log((_LEVELS + black) / (mean + black)))
    grain = 15 * (tone - cv2.blur(tone, (5, 5)))
    return np.tanh(cv2.merge([tone, grain]))
