"""Whether a mouth or eyes change in a way that no movement of a photo explains.

A frame is fitted to an earlier one by what can happen to a photo: a quadratic warp (shift, turn, zoom,
perspective, a gentle bend), blur and a change of light. What is left over at the mouth is then set against
what is left over around the eyes and nose, where noise, moiré and a poor fit show just as much.
Likewise, what is left at the eyes is set against the brows, nose and cheeks.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey
from doorward.vision import align
from doorward.vision.face import Face

VIEW = align.CropGeometry(44, 16, 11)
ROUNDS = 6
SETTLED = 0.05
"""A round of fitting that moves the picture by less than about this many pixels is the last."""
FLOOR = 0.003
"""The share of the detail's power that is always left over, from interpolation alone."""
MOUTH_WEIGHT = 0.3
"""In the fit, so that the warp follows the head rather than the lips."""

_FITTED = np.s_[6:41, 8:36]
"""From the brows to the chin, with room around it to warp from."""
_GRID = np.mgrid[_FITTED][::-1].astype(np.float32)
_ACROSS = (_GRID[0].ravel() - (VIEW.size - 1) / 2) / VIEW.eye_distance
_DOWN = (_GRID[1].ravel() - VIEW.eye_height) / VIEW.eye_distance
_BELOW_NOSE = _DOWN - 0.7
_TERMS = np.stack([_ACROSS**x * _BELOW_NOSE**y for x, y in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2))])
_WEIGHTS = np.where((np.abs(_ACROSS) < 0.6) & (_DOWN > 0.9), MOUTH_WEIGHT, 1).astype(np.float32)
_MOUTH = (np.abs(_ACROSS) < 0.45) & (np.abs(_DOWN - 1.13) < 0.26)
_REST = (np.abs(_ACROSS) < 0.75) & (_BELOW_NOSE < 0)
_EYES = (np.abs(np.abs(_ACROSS) - 0.5) < 0.25) & (np.abs(_DOWN) < 0.17)
_AROUND_EYES = (np.abs(_ACROSS) < 0.8) & (_DOWN < 0.85) & ~_EYES
_MEANS = np.stack([part / part.sum() for part in (_MOUTH, _REST, _EYES, _AROUND_EYES)]).astype(np.float32)
_PLACES = np.arange(VIEW.size**2).reshape(VIEW.size, -1)[_FITTED].ravel()
_NEIGHBOURS = np.array([_PLACES + down * VIEW.size + right for down in (-1, 0, 1) for right in (-1, 0, 1)])
_DIFFERENCES = (0, 1, 0), (-1, 0, 1), (1, -2, 1)
_STENCILS = np.array(
    [
        scale * np.outer(_DIFFERENCES[y], _DIFFERENCES[x]).ravel()
        for x, y, scale in ((1, 0, 0.5), (0, 1, 0.5), (0, 0, 1), (2, 0, 1), (1, 1, 1), (0, 2, 1))
    ],
    np.float32,
)
"""From a pixel's 3x3 neighbours: both slopes, the pixel itself, and the three second derivatives."""
_DAMPING = np.eye(18, dtype=np.float32) / 1000


class Change(NamedTuple):
    """How much more has changed at each than in the face around it. A photo gives about 1."""

    mouth: float
    eyes: float


def aligned(grey: Grey, face: Face) -> Floats:
    return align.sample(grey, *VIEW.placement(face.pose), VIEW.size).astype(np.float32)


def detail(small: Floats) -> Floats:
    """The `aligned` face's edges, relative to the brightness around them."""
    # The offset keeps the noise of a dark beard or shadow from being blown up.
    levels = cv2.log(cv2.GaussianBlur(small, (5, 5), 1.1) + (4 + 0.3 * cv2.mean(small)[0]))
    return levels - cv2.blur(levels, (7, 7))


class MouthReference:
    """One frame's `detail`, prepared for fitting later ones to it (inverse compositional Lucas-Kanade)."""

    def __init__(self, picture: Floats) -> None:
        derivatives = _STENCILS @ picture.take(_NEIGHBOURS)
        self._own = derivatives[2]
        self._changes = (derivatives[:3, None] * _TERMS).reshape(18, -1)
        self._changes[15:] = derivatives[3:]  # light has only the linear terms, and the rest is blur
        weighted = self._changes * _WEIGHTS
        self._solver = cv2.invert(weighted @ self._changes.T + _DAMPING)[1] @ weighted
        self._floor = FLOOR * float((_MEANS[:2] @ np.square(self._own)).sum()) + 1e-6

    def change(self, later: Floats) -> Change:
        grid = _GRID
        for _ in range(ROUNDS):
            warped = cv2.remap(later, grid[0], grid[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            difference = warped.ravel() - self._own
            fit = self._solver.dot(difference)
            warp = fit[:12]
            if warp.dot(warp) < SETTLED**2:
                break
            grid = grid - warp.reshape(2, 6).dot(_TERMS).reshape(_GRID.shape)
        mouth, rest, eyes, around = _MEANS.dot(np.square(difference - fit.dot(self._changes))).tolist()
        return Change(math.sqrt(mouth / (rest + self._floor)), math.sqrt(eyes / (around + self._floor)))
