"""Random training pictures, composed from labelled portraits and scenery."""

import cmath
import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from doorward.media.arrays import Floats, Grey
from doorward.vision import align
from doorward.vision.align import Pose
from doorward.vision.detect import CELL, CLOSE_UP, GAIN, SCENE, cell_centre
from doorward_training.photos import VIEW, Photos

Rng = np.random.Generator
CELLS = np.array([[cell_centre(r, c) for c in range(SCENE // CELL)] for r in range(SCENE // CELL)])
EYE_DISTANCES = (4.5, 75.0)
IGNORED = -1.0


def scene(photos: Photos, rng: Rng) -> tuple[Grey, list[Pose]]:
    """A picture as the detector sees it, with up to three faces."""
    canvas = _scenery(photos, rng, SCENE, (0.3, 1.6))
    poses: list[Pose] = []
    for _ in range(int(rng.random() < 0.7) * (1 + int(rng.random() ** 2 * 3))):
        roll, size, x, y, extent = rng.random(5).tolist()
        size = EYE_DISTANCES[0] * (EYE_DISTANCES[1] / EYE_DISTANCES[0]) ** size
        margin = min(0.6 * size + 4, 64)
        centre = complex(x, y) * (SCENE - 2 * margin) + complex(margin, margin)
        pose = Pose(centre, cmath.rect(size, (2 * roll - 1) * (1.05 if rng.random() < 0.5 else 0.3)))
        if all(abs(centre - other.centre) > 2.4 * size + abs(other.axis) + 8 for other in poses):
            _paste(canvas, _portrait(photos, rng)[0], pose, min(1.2 + 1.4 * extent, 2.1))
            poses.append(pose)
    if rng.random() < 0.5:  # a picture that is not square has its edge repeated
        bars = int(rng.random() * 36) + 1
        if all(min(pose.centre.imag, SCENE - pose.centre.imag) > bars + abs(pose.axis) for pose in poses):
            canvas[:bars], canvas[-bars:] = canvas[bars], canvas[-bars - 1]
        elif all(min(pose.centre.real, SCENE - pose.centre.real) > bars + abs(pose.axis) for pose in poses):
            canvas[:, :bars], canvas[:, -bars:] = canvas[:, bars, None], canvas[:, -bars - 1, None]
    return canvas, poses


def scene_targets(poses: list[Pose]) -> Floats:
    """The detector's output for each cell, with 1, 0 or IGNORED in place of the logit."""
    targets = np.zeros((*CELLS.shape, 5), np.float32)
    for centre, axis in poses:
        offsets = (centre - CELLS) / CELL
        distance, size, shape = np.abs(offsets), abs(axis) / CELL, cmath.log(axis / CELL)
        targets[(distance < max(1.2, 0.9 * size)) & (targets[..., 0] == 0), 0] = IGNORED
        near = distance < max(0.72, 0.4 * size)
        targets[near] = 1, 0, 0, GAIN * shape.real, GAIN * shape.imag
        targets[near, 1:3] = GAIN * align.to_points(offsets[near])
    return targets


def close_up(photos: Photos, rng: Rng, faces: float = 0.6) -> tuple[Grey, Floats]:
    """A crop for the landmarks network, and its target: 1 or 0, then the landmarks' offsets."""
    target = np.zeros(11, np.float32)
    kind = rng.random()
    if kind > faces + 0.2 * (1 - faces):
        return _scenery(photos, rng, CLOSE_UP.size, (0.15, 2.5)), target
    portrait, landmarks = _portrait(photos, rng)
    if kind > faces:  # part of a face, or beside one
        shift = cmath.rect(rng.uniform(1.1, 1.8), rng.uniform(0, 2 * math.pi))
        turn = complex(rng.uniform(-1.2, 0.1), rng.uniform(-1, 1))
    else:
        x, y, zoom, roll = (rng.normal(size=4).clip(-2.2, 2.2) * (1 if rng.random() < 0.55 else 0.3)).tolist()
        shift, turn = 0.22 * complex(x, y), complex(0.17 * zoom, 0.24 * roll)
    pose = Pose(VIEW.pose.centre + shift * VIEW.pose.axis, VIEW.pose.axis * cmath.exp(turn))
    step, origin = CLOSE_UP.placement(pose)
    if kind <= faces:
        target[0] = 1
        target[1:] = (align.to_points((landmarks - origin) / step) - CLOSE_UP.template).ravel()
    return align.sample(portrait, step, origin, CLOSE_UP.size), target


def _portrait(photos: Photos, rng: Rng) -> tuple[Grey, NDArray[Any]]:
    n = int(rng.random() * len(photos.portraits))
    grey, landmarks = photos.portraits[n], align.to_complex(photos.landmarks[n])
    if rng.random() < 0.5:
        return np.asarray(cv2.flip(grey, 1)), (VIEW.size - 1 - landmarks.conj())[[1, 0, 2, 4, 3]]
    return grey, landmarks


def _scenery(photos: Photos, rng: Rng, side: int, steps: tuple[float, float]) -> Grey:
    n, zoom, roll, x, y, plain = rng.random(6).tolist()
    step = cmath.rect(steps[0] * (steps[1] / steps[0]) ** zoom, (2 * roll - 1) ** 3 * math.pi)
    middle = complex(0.2 + 0.6 * x, 0.2 + 0.6 * y) * VIEW.size
    step = 0j if plain < 0.04 else step
    grey = photos.scenery[int(n * len(photos.scenery))]
    return align.sample(grey, step, middle - step * complex(side, side) / 2, side)


def _paste(canvas: Grey, portrait: Grey, pose: Pose, extent: float) -> None:
    """Draw the portrait at `pose`, out to `extent` eye distances: as an oval, or at its widest a square."""
    step = VIEW.pose.axis / pose.axis
    reach = extent * abs(pose.axis)
    left, top = (max(int(v - 1.25 * reach), 0) for v in (pose.centre.real, pose.centre.imag))
    side = min(int(2.5 * reach) + 2, SCENE)
    middle = pose.centre - complex(left, top)
    region = canvas[top : top + side, left : left + side]
    drawn = align.sample(portrait, step, VIEW.pose.centre - step * middle, side)[
        : len(region), : region.shape[1]
    ]
    mask = np.full(region.shape, extent > 2, np.uint8)
    oval = (middle.real, middle.imag), (2 * reach, 2.5 * reach), math.degrees(cmath.phase(pose.axis))
    cv2.ellipse(mask, oval, (1,), -1)
    np.copyto(region, drawn, where=mask.view(bool))
