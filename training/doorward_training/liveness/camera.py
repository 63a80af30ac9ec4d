"""What a screen, a print and a camera do to a picture. Pictures are float32 grey levels in between."""

import cmath

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey


def wave(shape: tuple[int, ...], period: float, angle: float, phase: float) -> Floats:
    """Stripes from -1 to 1."""
    step = cmath.rect(2 * np.pi / period, angle)
    rows, columns = (np.arange(side, dtype=np.float32) for side in shape)
    return np.sin(step.real * columns + (step.imag * rows + float(phase))[:, None])


def blur(picture: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), max(sigma, 0.1)))


def capture(picture: Floats, noise: float, quality: int, rng: np.random.Generator) -> Grey:
    """Sensor noise, clipping and JPEG."""
    noisy = picture + float(noise) * rng.standard_normal(picture.shape, np.float32)
    grey = np.clip(noisy + 0.5, 0, 255).astype(np.uint8)
    stored = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE), np.uint8)
