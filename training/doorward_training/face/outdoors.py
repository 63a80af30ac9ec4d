"""What a doorbell's camera does to a face: distance, movement, dusk, a bright sky behind, compression."""

import cmath

import cv2
import numpy as np

from doorward.media.arrays import Grey


def outdoors(crop: Grey, rng: np.random.Generator) -> Grey:
    """About two crops in five are changed."""
    far, moving, flat, compressed = rng.random(4) < (0.1, 0.15, 0.15, 0.15)
    side = len(crop)
    if moving:
        crop = np.asarray(
            cv2.filter2D(crop, -1, _streak(rng.uniform(0.03, 0.11) * side, rng.uniform(0, np.pi)))
        )
    if far:
        small = round(side * rng.uniform(0.35, 0.75))
        crop = np.asarray(cv2.resize(crop, (small, small), interpolation=cv2.INTER_AREA))
    if flat:  # dusk leaves few grey levels, and glare lifts them too
        grain = rng.standard_normal(crop.shape, np.float32)
        contrast, veil = rng.uniform(0.12, 0.55), rng.uniform(0, 70)
        crop = np.asarray(
            cv2.addWeighted(crop, contrast, grain, rng.uniform(0.3, 2.5), veil, dtype=cv2.CV_8U)
        )
    if compressed or (flat and rng.random() < 0.6):
        coded = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))])[1]
        crop = np.asarray(cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE))
    return np.asarray(cv2.resize(crop, (side, side))) if far else crop


def _streak(length: float, angle: float) -> np.ndarray:
    """The blur of a point that moves so many pixels during the exposure."""
    reach = np.arange(-int(length), int(length) + 1)
    turned = (reach + 1j * reach[:, None]) * cmath.rect(1, angle)
    kernel = (length / 2 + 0.5 - np.abs(turned.real)).clip(0, 1) * (1 - np.abs(turned.imag)).clip(0, 1)
    return (kernel / kernel.sum()).astype(np.float32)
