"""Making a still photo talk and blink, for staged visitors."""

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey
from doorward.vision import align
from doorward.vision.face import Face

DROP = 0.2
"""How far the lower lip drops, in eye distances: about 12 mm."""
REACH = 1.5
CAVITY = 0.2
"""The brightness inside the mouth, as a share of the lips'."""


def open_mouth(grey: Grey, face: Face, amount: float) -> Grey:
    """A copy with the jaw lowered and the lips parted; `amount` runs from 0 (as it is) to 1."""
    result = grey.copy()
    left, right = align.to_complex(face.landmarks[3:])
    middle, reach = (left + right) / 2, REACH * face.eye_distance
    columns = np.arange(max(0, int(middle.real - reach)), min(grey.shape[1], int(middle.real + reach)))
    rows = np.arange(max(0, int(middle.imag - reach)), min(grey.shape[0], int(middle.imag + reach)))
    if amount <= 0 or not (len(rows) and len(columns)):
        return result
    points = columns + 1j * rows[:, None]
    local = (points - middle) / face.pose.axis
    across, down = local.real, local.imag

    drop = DROP * min(amount, 1.0)
    gap = drop * np.sqrt(np.clip(1 - np.square(across / 0.42), 0, 1))
    # Between the lips the picture tears; beside them, the cheeks stretch.
    jaw = drop * _fade(np.abs(across), 0.5, 1.0) * _fade(down, 0.75, 1.1) * _fade(-down, -0.5, 0.0)
    moved = np.maximum(np.clip(down, 0, gap) * _fade(down, 0.3, 0.7), jaw)
    source = align.to_points(points - 1j * moved * face.pose.axis).astype(np.float32)
    warped = cv2.remap(grey, source[..., 0], source[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    inside = np.clip(np.minimum(down, gap - down) / 0.03, 0, 1)
    result[np.ix_(rows, columns)] = np.rint(warped * (1 - (1 - CAVITY) * inside))
    return result


def close_eyes(grey: Grey, face: Face) -> Grey:
    """A copy in which the skin below each eye covers it."""
    rows, columns = (np.asarray(axis) for axis in np.indices(grey.shape, np.float32))
    drop = 0.24j * face.pose.axis
    skin = cv2.remap(
        grey, columns + drop.real, rows + drop.imag, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    result = grey.astype(np.float32)
    for eye in align.to_complex(face.landmarks[:2]).tolist():
        local = (columns + 1j * rows - eye) / face.pose.axis
        lid = _fade(np.hypot(local.real / 0.22, local.imag / 0.12), 0.8, 1.2)
        result += lid * (skin - result)
    return np.rint(result).astype(np.uint8)


def _fade(values: Floats, full: float, none: float) -> Floats:
    """1 up to `full`, falling smoothly to 0 at `none`."""
    return (1 + np.cos(np.pi * np.clip((values - full) / (none - full), 0, 1))) / 2
