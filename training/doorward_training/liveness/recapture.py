"""Training examples: a face as some camera would see it, either directly or on a print that is held up.

Both classes pass through the same framing and cameras, so that those alone tell the network nothing.
"""

import cmath

import cv2
import numpy as np

from doorward.arrays import Grey
from doorward.vision import align, texture
from doorward.vision.face import Face
from doorward_training import imaging

STAGE = align.View(128, 20, 54)
"""Somewhat more than the network's view."""


def staged(grey: Grey, face: Face) -> Grey:
    return align.sample(grey, *STAGE.placement(face.pose), STAGE.size)


def example(stage: Grey, rng: np.random.Generator, behind: Grey | None = None) -> Grey:
    """The texture network's crop. With `behind`, of a simulated print that is held in front of that."""
    if behind is not None:
        stage = _held_up(stage, behind, rng)
    if rng.random() < 0.3:  # the frame ends here
        top, bottom, left, right = (rng.random(4) ** 2 * [20, 30, 26, 26]).astype(int).tolist()
        inside = stage[top : STAGE.size - bottom, left : STAGE.size - right]
        stage = np.asarray(cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_REPLICATE))
    x, y, size, roll = rng.normal(0, [0.08, 0.08, 0.08, 0.06])
    centre, axis = STAGE.pose
    crop = texture.crop(
        stage, align.Pose(centre + axis * complex(x, y), axis * cmath.exp(complex(size, roll)))
    )
    return imaging.degrade(crop[:, ::-1].copy() if rng.random() < 0.5 else crop, rng, cover=0)


def _held_up(stage: Grey, behind: Grey, rng: np.random.Generator) -> Grey:
    step = cmath.rect(rng.uniform(0.3, 1), rng.uniform(-np.pi, np.pi))
    middle = complex(*rng.uniform(0.1, 0.9, 2)) * STAGE.size
    scene = align.sample(behind, step, middle - step * complex(1, 1) * STAGE.size / 2, STAGE.size).copy()
    half, above, below = rng.uniform([1.4, 1.7, 1.9], [2.3, 2.9, 3.4])
    corners = np.array([-half - 1j * above, half - 1j * above, half + 1j * below, -half + 1j * below])
    corners = corners * cmath.exp(1j * rng.normal(0, 0.06)) + rng.normal(0, 0.08, (4, 2)) @ [1, 1j]
    outline = [align.to_points(STAGE.pose.centre + STAGE.pose.axis * corners).astype(np.int32)]
    paper = np.asarray(cv2.convertScaleAbs(stage, alpha=rng.uniform(0.6, 1.1), beta=rng.uniform(0, 70)))
    np.copyto(scene, paper, where=cv2.fillPoly(np.zeros_like(scene), outline, (1,)).view(bool))
    if rng.random() < 0.7:  # a white margin, or a screen's dark one
        shade = rng.uniform(190, 255) if rng.random() < 0.75 else rng.uniform(0, 50)
        cv2.polylines(scene, outline, True, (shade,), int(rng.integers(1, 6)), cv2.LINE_AA)
    return scene
