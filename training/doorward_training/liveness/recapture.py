"""Training examples: a face as some camera would see it, either directly or on a print that is held up.

Both classes get the same backdrops, framing and cameras, so that those alone tell the network nothing. What
is left to tell them apart is that a person stands in front of the scene, and a print cuts its person off.
"""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from doorward.media.arrays import Grey
from doorward.vision import align, texture
from doorward.vision.face import Face
from doorward_training import imaging
from doorward_training.liveness import backdrops

Rng = np.random.Generator
STAGE = align.CropGeometry(128, 20, 54)
"""Somewhat more than the network's view."""


def staged(grey: Grey, face: Face) -> Grey:
    return align.sample(grey, *STAGE.placement(face.pose), STAGE.size)


@dataclass(frozen=True)
class Studio:
    """Makes the texture network's crops from staged faces."""

    stages: Grey
    backdrops: Grey
    mattes: Grey | None = None
    """For each stage, 255 where the person is. Without them, a head and shoulders are drawn."""

    def as_taken(self, row: int, rng: Rng) -> Grey:
        return _filmed(self.stages[row], rng)

    def on_a_porch(self, row: int, rng: Rng) -> Grey:
        return _filmed(self._before_backdrop(row, rng), rng)

    def printed(self, row: int, rng: Rng) -> Grey:
        picture = self.stages[row] if rng.random() < 0.4 else self._before_backdrop(row, rng)
        return _filmed(_held_up(picture, self._backdrop(rng), rng), rng)

    def _backdrop(self, rng: Rng) -> Grey:
        return backdrops.seen(self.backdrops[rng.integers(len(self.backdrops))], STAGE.size, rng)

    def _before_backdrop(self, row: int, rng: Rng) -> Grey:
        if self.mattes is None or rng.random() < 0.1 or not _shows_a_bust(self.mattes[row]):
            matte = _silhouette(rng)
        else:
            matte = self.mattes[row]
        share = matte.astype(np.float32) / 255
        return np.asarray(cv2.blendLinear(self.stages[row], self._backdrop(rng), share, 1 - share))


def _at(place: complex) -> tuple[int, int]:
    """The stage's pixel at so many eye distances from the middle of the face."""
    point = STAGE.pose.centre + STAGE.pose.axis * place
    return round(point.real), round(point.imag)


def _shows_a_bust(matte: Grey) -> bool:
    return all(matte[_at(place)[::-1]] > 200 for place in (0, -1j, 1.5j, 2.4j))


def _silhouette(rng: Rng) -> Grey:
    matte = np.zeros((STAGE.size, STAGE.size), np.uint8)
    head, neck, shoulders, drop = rng.uniform([1.15, 0.8, 2.4, 1.4], [1.45, 1.1, 3.6, 2.3]).tolist()
    for middle, width, height in ((-0.4j, head, 1.85), (2j, neck, 2), ((drop + 2) * 1j, shoulders, 2)):
        axes = round(width * STAGE.eye_distance), round(height * STAGE.eye_distance)
        cv2.ellipse(matte, _at(middle), axes, 0, 0, 360, (255,), cv2.FILLED)
    return np.asarray(cv2.blur(matte, (3, 3)))


def _filmed(stage: Grey, rng: Rng) -> Grey:
    if rng.random() < 0.3:  # the frame ends here
        top, bottom, left, right = (rng.random(4) ** 2 * [20, 30, 26, 26]).astype(int).tolist()
        inside = stage[top : STAGE.size - bottom, left : STAGE.size - right]
        stage = np.asarray(cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_REPLICATE))
    x, y, size, roll = rng.normal(0, [0.08, 0.08, 0.08, 0.06]).tolist()
    centre, axis = STAGE.pose
    crop = texture.crop(
        stage, align.Pose(centre + axis * complex(x, y), axis * cmath.exp(complex(size, roll)))
    )
    return imaging.degrade(crop[:, ::-1].copy() if rng.random() < 0.5 else crop, rng, cover=0)


def _held_up(picture: Grey, scene: Grey, rng: Rng) -> Grey:
    """Draws on `scene`: the print, and perhaps the chest and fingers of whoever holds it."""
    half, above, below, gain, haze = rng.uniform([1.3, 1.7, 1.5, 0.6, 0], [2.3, 2.9, 2.6, 1.1, 70]).tolist()
    if rng.random() < 0.4:
        middle, axes = _at(complex(*rng.normal([0, 2], 1))), rng.integers([45, 70], [90, 120]).tolist()
        cv2.ellipse(scene, middle, axes, 0, 0, 360, (rng.uniform(10, 230),), cv2.FILLED, cv2.LINE_AA)
    corners = np.array([-half - 1j * above, half - 1j * above, half + 1j * below, -half + 1j * below])
    corners = corners * cmath.exp(1j * rng.normal(0, 0.06)) + rng.normal(0, 0.08, (4, 2)) @ [1, 1j]
    outline = [np.array([_at(corner) for corner in corners.tolist()], np.int32)]
    paper = np.asarray(cv2.convertScaleAbs(picture, alpha=gain, beta=haze))
    np.copyto(scene, paper, where=cv2.fillPoly(np.zeros_like(scene), outline, (1,)).view(bool))
    if rng.random() < 0.7:  # a white margin, or a screen's dark one
        shade = rng.uniform(170, 255) if rng.random() < 0.75 else rng.uniform(0, 50)
        cv2.polylines(scene, outline, True, (shade,), int(rng.integers(1, 6)), cv2.LINE_AA)
    for side in (-1, 1):
        if rng.random() < 0.4:
            height, slant, shade = rng.uniform([-0.5, -0.3, 40], [below, 1, 190]).tolist()
            for finger in range(rng.integers(1, 4)):
                tip = complex(side * (half - rng.uniform(0, 0.4)), height - 0.65 * finger)
                knuckle = tip + complex(2 * side, 2 * slant)
                cv2.line(scene, _at(tip), _at(knuckle), (shade * rng.uniform(0.8, 1.2),), 11, cv2.LINE_AA)
    return scene
