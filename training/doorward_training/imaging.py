"""Changes to a whole picture, to train and test a system on."""

import cmath
import math

import cv2
import numpy as np

from doorward.media.arrays import Grey


def rotate(grey: Grey, degrees: float) -> Grey:
    """About the middle, anticlockwise."""
    height, width = grey.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return np.asarray(cv2.warpAffine(grey, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE))


def relight(grey: Grey, rng: np.random.Generator) -> Grey:
    """Another exposure and tone curve, with the light from one side."""
    height, width = grey.shape
    side = cmath.rect(rng.uniform(0, 1), rng.uniform(-np.pi, np.pi))
    slope = side.real * np.linspace(-1, 1, width) + side.imag * np.linspace(-1, 1, height)[:, None]
    lit = (grey / 255) ** np.exp(rng.uniform(-0.5, 0.5)) * rng.uniform(0.4, 1.2) * np.exp(slope)
    return np.clip(np.rint(255 * lit), 0, 255).astype(np.uint8)


_GRAIN = np.random.default_rng(0).standard_normal((512, 512), np.float32)
_TONES = np.arange(256, dtype=np.float32) / 255


def degrade(grey: Grey, rng: np.random.Generator, cover: float = 0.15) -> Grey:
    """A square crop as another camera might have taken it: focus, tone, light, something in front, noise."""
    side = len(grey)
    focus, tone, light, covered, dim, exposure, grain, x, y, *box = rng.random(14).tolist()
    lit = cv2.LUT(grey, _TONES ** math.exp(0.9 * tone - 0.45))
    if focus < 0.25:
        lit = cv2.GaussianBlur(lit, (5, 5), 0.4 + 14 * focus**2)
    if light < 0.4:
        lit = lit * cv2.resize(np.exp(0.3 * rng.standard_normal((3, 3), np.float32)), (side, side))
    if covered < cover:
        left, top, width, height, shade = box
        left, top = int(left * side), int(top * side)
        lit[top : top + int((0.1 + 0.3 * height) * side), left : left + int((0.1 + 0.4 * width) * side)] = (
            shade
        )
    gain = 255 * math.exp(0.55 * exposure - 0.4 - (8 * dim if dim < 0.15 else 0))
    noise = _GRAIN[int(y * (512 - side)) :, int(x * (512 - side)) :][:side, :side]
    return np.asarray(cv2.addWeighted(lit, gain, noise, math.exp(3 * grain - 1.8), 0, dtype=cv2.CV_8U))
