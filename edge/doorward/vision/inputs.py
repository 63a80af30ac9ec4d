"""From a grey crop to what a network takes."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey
from doorward.vision.lbp import lbp

FLAT = 2.0
"""Grey levels added to the deviation, so that a blank picture's noise is not blown up."""
MOST_DEVIATIONS = 3.0
RGB_MEAN, RGB_SCALE = (127.5,), (1 / 127.5,)
"""InsightFace's ArcFace models take values from -1 to 1."""
_LEVELS = np.arange(256, dtype=np.float32)
_PLANES = ((np.arange(256)[:, None] >> np.arange(9) & 1) * 2 - 1).astype(np.float32)


def standardised(grey: Grey) -> Floats:
    """One channel, in deviations from the picture's mean."""
    mean, deviation = cv2.meanStdDev(grey)
    table = (_LEVELS - mean.item()) / (deviation.item() + FLAT)
    table = np.minimum(np.maximum(table, -MOST_DEVIATIONS), MOST_DEVIATIONS)
    return np.asarray(cv2.LUT(grey, table), np.float32)[..., None]


def lbp_planes(grey: Grey) -> Floats:
    """Nine channels: each LBP bit as ±1, then the standardised picture."""
    planes = _PLANES.take(lbp(grey), axis=0)
    planes[..., 8:] = standardised(grey)
    return planes


def lbp_bits(grey: Grey) -> Floats:
    return _PLANES[:, :8].take(lbp(grey), axis=0)


def lbp_codes(grey: Grey) -> Floats:
    """One channel: the LBP code as a grey level from 0 to 1."""
    return lbp(grey)[..., None] / np.float32(255)


def rgb(grey: Grey, mean: Sequence[float] = RGB_MEAN, scale: Sequence[float] = RGB_SCALE) -> Floats:
    """Three channels of (grey level - mean) × scale. Each of these has one value, or one for each channel."""
    table = (_LEVELS[:, None] - np.array(mean, np.float32)) * np.array(scale, np.float32)
    return np.broadcast_to(table, (256, 3)).take(grey, axis=0)


KINDS: dict[str, Callable[[Grey], Floats]] = {
    "lbp_planes": lbp_planes,
    "lbp_bits": lbp_bits,
    "lbp_codes": lbp_codes,
    "grey": standardised,
    "rgb": rgb,
}
