"""What stands behind a staged visitor: drawn porches, with the straight edges that real ones have."""

from collections.abc import Callable

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey

Drawing = Callable[[Floats, Floats, np.random.Generator], Floats]
"""From each pixel's distance to the right of the head and below it, in eye distances, to its brightness."""


def _wall(across: Floats, _down: Floats, random: np.random.Generator) -> Floats:
    return random.uniform(90, 170) + across


def _doorway(across: Floats, down: Floats, random: np.random.Generator) -> Floats:
    inside = np.maximum(np.abs(across - random.uniform(-0.4, 0.4)), -down - 0.9) - random.uniform(1.6, 2.4)
    return np.select([inside < 0, inside < 0.45], [random.uniform(30, 80), 215], random.uniform(110, 160))


def _posts(across: Floats, down: Floats, random: np.random.Generator) -> Floats:
    off_centre = np.abs(np.abs(across + random.uniform(-0.3, 0.3)) - random.uniform(1.8, 2.6))
    street = np.where(down < random.uniform(-1, 1), 205, 115)
    return np.where(off_centre < 0.3, random.uniform(50, 90) - 80 * off_centre, street)


def _fence(across: Floats, down: Floats, random: np.random.Generator) -> Floats:
    slat = (across / random.uniform(0.7, 1.3) + random.random()) % 1 < 0.7
    rail = np.abs((down + random.uniform(0, 4)) % 4 - 2) < 0.2
    return np.select([slat, rail], [random.uniform(160, 220), 130], random.uniform(40, 80))


def _bricks(across: Floats, down: Floats, random: np.random.Generator) -> Floats:
    course, up = np.divmod(down / 0.6 + random.random(), 1)
    brick, along = np.divmod(across / 1.8 + course / 2, 1)
    return np.where((up < 0.15) | (along < 0.05), 185, 95 + 18 * np.sin(12.9 * brick + 7.3 * course))


BACKDROPS: dict[str, Drawing] = {
    "wall": _wall,
    "doorway": _doorway,
    "posts": _posts,
    "fence": _fence,
    "bricks": _bricks,
}


def draw(name: str, width: int, height: int, eye_distance: float, seed: int = 0) -> Grey:
    """A backdrop for a head in the middle of the picture. Each seed gives other sizes and shades."""
    random = np.random.default_rng(seed)
    down, across = np.indices((height, width), np.float32) / eye_distance
    shades = BACKDROPS[name](across - across.mean(), down - down.mean(), random)
    grain = random.normal(0, 8, shades.shape)
    return np.clip(cv2.GaussianBlur(shades + grain, (0, 0), 1.0), 0, 255).astype(np.uint8)
