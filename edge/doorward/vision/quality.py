"""Whether a face is fit to be judged. It looks at the face alone, so a dark frame around it does no harm."""

import cv2

from doorward.media.arrays import Grey
from doorward.vision import align
from doorward.vision.advice import Advice
from doorward.vision.face import Face

FEATURES = align.CropGeometry(32, 18, 6)
"""From the brows to the mouth."""
LEAST_EYE_DISTANCE = 20.0
LEAST_CONTRAST = 2.5
LEAST_SHARPNESS = 0.25
MOST_TURN = 0.42


def advice(grey: Grey, face: Face) -> Advice | None:
    """What the person should change, or None for a usable face."""
    if face.eye_distance < LEAST_EYE_DISTANCE:
        return Advice.TOO_FAR
    if not face.within(grey.shape):
        return Advice.CUT_OFF
    brightness, contrast, sharpness = measure(grey, face)
    if contrast < LEAST_CONTRAST and brightness < 128:
        return Advice.TOO_DARK
    if contrast < LEAST_CONTRAST or brightness > 245:
        return Advice.TOO_BRIGHT
    if sharpness < LEAST_SHARPNESS:
        return Advice.BLURRED
    if abs(turn(face)) > MOST_TURN:
        return Advice.TURNED_AWAY
    return None


def measure(grey: Grey, face: Face) -> tuple[float, float, float]:
    """Brightness and contrast in grey levels, and fine detail as a share of the contrast."""
    features = align.sample(grey, *FEATURES.placement(face.pose), FEATURES.size)
    brightness, contrast = cv2.meanStdDev(features)
    detail = cv2.meanStdDev(cv2.Laplacian(features, cv2.CV_16S))[1]
    return brightness.item(), contrast.item(), detail.item() / (contrast.item() + 1e-3)


def turn(face: Face) -> float:
    """How far the nose lies to one side, in eye distances."""
    return ((complex(*face.landmarks[2]) - face.pose.centre) / face.pose.axis).real
