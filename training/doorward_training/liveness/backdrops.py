"""What stands behind a visitor: photographed scenery, and the straight edges of buildings."""

import cmath
import math
from collections.abc import Callable

import cv2
import numpy as np

from doorward.media.arrays import Grey
from doorward.vision import align

Rng = np.random.Generator
SIDE = 192
"""Backdrops are drawn larger than the stage, so that each can be seen at many places, sizes and angles."""


def make(count: int, scenery: Grey, rng: Rng) -> Grey:
    """Without any `scenery`, all of them are drawn."""
    return np.array([_backdrop(scenery, rng) for _ in range(count)])


def seen(backdrop: Grey, side: int, rng: Rng) -> Grey:
    """The backdrop from behind a head that is not quite upright, nor in the middle."""
    zoom, roll, x, y = rng.normal(0, [0.12, 0.07, 9, 9]).tolist()
    step = cmath.exp(complex(zoom, roll))
    return align.sample(
        backdrop, step, complex(SIDE / 2 + x, SIDE / 2 + y) - step * (1 + 1j) * side / 2, side
    )


def _backdrop(scenery: Grey, rng: Rng) -> Grey:
    if rng.random() < 0.25 and len(scenery):
        return _photographed(scenery, rng)
    canvas = _surface(scenery, rng)
    for _ in range(rng.choice(4, p=[0.06, 0.54, 0.28, 0.12])):
        shape = _SHAPES[rng.integers(len(_SHAPES))]
        mask = np.zeros_like(canvas)
        shape(mask, rng)
        np.copyto(canvas, _surface(scenery, rng), where=mask.view(bool))
    return np.asarray(cv2.GaussianBlur(canvas, (0, 0), 0.3 + 1.7 * rng.random() ** 2))


def _photographed(scenery: Grey, rng: Rng) -> Grey:
    picture = scenery[rng.integers(len(scenery))]
    side = round(len(picture) * rng.uniform(0.5, 1))
    top, left = rng.integers(len(picture) - side + 1, size=2)
    return np.asarray(cv2.resize(picture[top : top + side, left : left + side], (SIDE, SIDE)))


def _surface(scenery: Grey, rng: Rng) -> Grey:
    """Paint under uneven light, or a view."""
    if rng.random() < 0.2 and len(scenery):
        return _photographed(scenery, rng)
    shades = rng.uniform(5, 255) + rng.normal(0, 25 * rng.random() ** 2, (3, 3))
    return np.asarray(cv2.resize(shades.clip(0, 255).astype(np.uint8), (SIDE, SIDE)))


def _opening(mask: Grey, rng: Rng) -> None:
    """A door, a window or a sign around the head: filled, or only its frame."""
    left, right = SIDE // 2 + (rng.uniform(22, 68) * np.array([-1, 1]) + rng.normal(0, 7)).astype(int)
    top = int(SIDE // 2 - rng.uniform(25, 85))
    bottom = 2 * SIDE if rng.random() < 0.8 else int(SIDE // 2 + rng.uniform(0, 60))
    thickness = cv2.FILLED if rng.random() < 0.55 else int(rng.integers(2, 18))
    cv2.rectangle(mask, (int(left), top), (int(right), bottom), (1,), thickness)


def _slats(mask: Grey, rng: Rng) -> None:
    """Railings, siding, blinds or a trellis."""
    period = math.exp(rng.uniform(math.log(5), math.log(70)))
    lines = (np.arange(SIDE) / period + rng.random()) % 1 < rng.uniform(0.1, 0.7)
    kind = rng.random()
    if kind < 0.7:
        mask[:, lines] = 1
    if kind > 0.55:
        mask[lines] = 1
    if rng.random() < 0.25:
        mask[: rng.integers(SIDE // 4, SIDE // 2)] = 0


def _beams(mask: Grey, rng: Rng) -> None:
    """Pillars, pipes, eaves and the corners of walls."""
    for _ in range(rng.integers(1, 5)):
        through = complex(*rng.uniform(0.15, 0.85, 2)) * SIDE
        along = cmath.rect(SIDE, rng.choice([math.pi / 2, 0, rng.uniform(0, math.pi)], p=[0.6, 0.25, 0.15]))
        ends = [(int(end.real), int(end.imag)) for end in (through - along, through + along)]
        cv2.line(mask, ends[0], ends[1], (1,), int(2 + 45 * rng.random() ** 2))


def _bricks(mask: Grey, rng: Rng) -> None:
    height, joint = int(rng.integers(7, 26)), int(rng.integers(1, 4))
    rows, columns = np.indices(mask.shape)
    mask[(rows % height < joint) | ((columns + rows // height * height * 3 // 2) % (3 * height) < joint)] = 1


_SHAPES: tuple[Callable[[Grey, Rng], None], ...] = (*[_opening] * 4, *[_slats, _beams] * 2, _bricks)
