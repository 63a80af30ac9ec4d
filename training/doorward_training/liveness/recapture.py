"""Training examples: a face as some camera would see it, either directly or as a print or on a screen.

Both classes pass through the same cameras, so that blur, noise and exposure alone tell the network nothing.
"""

import cmath

import cv2
import numpy as np

from doorward.arrays import Floats, Grey
from doorward.vision import align, texture
from doorward.vision.face import Face
from doorward_training.liveness import camera

EYE_DISTANCES = 24, 80
SCREEN_SHARE = 0.15


def example(grey: Grey, face: Face, rng: np.random.Generator, copied: bool = False) -> Grey:
    """The texture network's crop. With `copied`, of a simulated print or screen that shows this face."""
    if not copied and rng.random() < 0.25:
        return texture.crop(grey, _misplaced(face.pose, rng))
    eyes = min(np.exp(rng.uniform(*np.log(EYE_DISTANCES))), 1.7 * face.eye_distance)
    view = align.View(round(2.6 * eyes), eyes, 0.9 * eyes)
    picture: Floats = align.sample(grey, *view.placement(face.pose), view.size).astype(np.float32) / 255
    if copied:
        picture = (
            _on_screen(picture, eyes, rng) if rng.random() < SCREEN_SHARE else _printed(picture, eyes, rng)
        )
    if rng.random() < 0.3:
        picture = picture * np.exp(rng.uniform(0, 0.5) * _patches(picture, 2, rng))
    picture = camera.blur(picture, rng.uniform(0, 0.9)) ** float(np.exp(rng.normal(0, 0.15)))
    if rng.random() < 0.3:
        picture = picture + rng.uniform(0, 1) * (picture - camera.blur(picture, 1.5))
    middle = picture[view.size // 4 : -view.size // 4, view.size // 4 : -view.size // 4]
    exposure = min(rng.uniform(50, 190) / (middle.mean() + 0.01), 275 / (np.quantile(middle, 0.95) + 0.01))
    seen = camera.capture(picture * float(exposure), 4 * rng.random() ** 2, int(rng.integers(50, 98)), rng)
    return texture.crop(seen, _misplaced(view.pose, rng))


def _misplaced(pose: align.Pose, rng: np.random.Generator) -> align.Pose:
    x, y, size, roll = rng.normal(0, [0.04, 0.04, 0.05, 0.04])
    return align.Pose(pose.centre + pose.axis * complex(x, y), pose.axis * cmath.exp(complex(size, roll)))


def _patches(picture: Floats, across: int, rng: np.random.Generator) -> Floats:
    """A smooth random field of the picture's size."""
    coarse = rng.standard_normal((across, across), np.float32)
    return np.asarray(cv2.resize(coarse, picture.shape[::-1], interpolation=cv2.INTER_CUBIC))


def _printed(picture: Floats, eyes: float, rng: np.random.Generator) -> Floats:
    """Paper loses fine detail, flattens highlights, has no deep black, and may shine."""
    picture = picture / float(np.quantile(picture, 0.9) + 0.01)
    steepness, knee = rng.uniform(3.5, 7), rng.uniform(0.3, 0.55)
    picture = 1 / (1 + np.exp(steepness * (knee - picture)))
    picture = camera.blur(picture, eyes * rng.uniform(0.008, 0.028)) + rng.uniform(0, 0.25)
    if rng.random() < 0.25:
        picture = picture + rng.uniform(0.05, 0.25) * np.maximum(
            _patches(picture, int(rng.integers(3, 7)), rng), 0
        )
    return picture


def _on_screen(picture: Floats, eyes: float, rng: np.random.Generator) -> Floats:
    picture = camera.blur(picture, eyes * rng.uniform(0, 0.015)) ** rng.uniform(0.8, 1.4) + rng.uniform(
        0, 0.15
    )
    stripes = camera.wave(
        picture.shape, eyes * rng.uniform(0.09, 0.3), rng.uniform(0, np.pi), rng.uniform(0, 7)
    )
    return picture * (1 + rng.uniform(0.04, 0.12) * stripes)
