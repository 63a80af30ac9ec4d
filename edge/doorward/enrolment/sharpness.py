"""Whether a picture is sharp enough to enrol. The door takes a shaken face, but a template lasts."""

import cv2
import numpy as np

from doorward.door.wording import words
from doorward.media.arrays import Floats, Grey
from doorward.vision import align, quality
from doorward.vision.face import Face

BLURRED = "the face is blurred: use a sharper picture"
LEAST_DETAIL = 1.8
"""Sharp photos of validation people have 2.0 or more. A blur of 7% of the eye distance leaves about 1.5."""
FINE, COARSE = 1.2, 3.0
"""The two scales that are compared, in pixels of a portrait."""
FEATURES = np.s_[48:132, 40:120]
"""The part of a portrait from the brows to the mouth."""


def advice(grey: Grey, face: Face) -> str | None:
    """What keeps this face from being enrolled, or None."""
    if poor := quality.advice(grey, face):
        return words(poor)
    return None if is_sharp(align.crop(grey, face.landmarks, align.PORTRAIT)) else BLURRED


def is_sharp(portrait: Grey) -> bool:
    """Fine detail is compared with coarse, so contrast doesn't matter, and in each direction, for a shake."""
    return bool((_curvature(portrait, FINE) > LEAST_DETAIL * _curvature(portrait, COARSE)).all())


def _curvature(portrait: Grey, scale: float) -> Floats:
    """The spread of the second derivative across, down and along both diagonals."""
    smooth = cv2.GaussianBlur(portrait.astype(np.float32), (0, 0), scale)
    xx, xy, yy = (cv2.Sobel(smooth, -1, dx, 2 - dx)[FEATURES] for dx in (2, 1, 0))
    mean = (xx + yy) / 2
    return np.stack([xx, yy, mean + xy, mean - xy]).std(axis=(1, 2))
