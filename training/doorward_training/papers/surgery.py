"""Simulated changes to a face: warps and smoothing that stand in for surgery, of which no data is at hand.

Lengths are in eye distances. The landmarks are the product's five: eyes, nose, mouth corners.
"""

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey

LOCAL = ("nose", "eyelids", "jaw")
GLOBAL = ("smoothing", "lift")

Pull = tuple[Floats, tuple[float, float], float]
"""A place, how far the skin there moves in x and y, and the radius over which the pull fades."""


def change(grey: Grey, landmarks: Floats, kind: str) -> Grey:
    eyes = float(np.linalg.norm(landmarks[1] - landmarks[0]))
    if kind in GLOBAL:
        grey = np.asarray(cv2.bilateralFilter(grey, 0, 30, 0.06 * eyes), np.uint8)
    if kind == "smoothing":
        return grey
    pulls = [pull for side in (0, 1) for pull in _pulls(landmarks / eyes, kind, side)]
    source = np.indices(grey.shape, dtype=np.float32)[::-1].transpose(1, 2, 0).copy()
    grid = source / eyes
    for place, move, radius in pulls:
        weight = np.exp(-np.square(grid - place - move).sum(axis=-1, keepdims=True) / (2 * radius**2))
        source -= weight * np.multiply(move, eyes)
    warped = cv2.remap(
        grey, source[..., 0], source[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(warped, np.uint8)


def _pulls(marks: Floats, kind: str, side: int) -> list[Pull]:
    """One half of a symmetrical change: side 0 is the image's left."""
    eye, nose, mouth = marks[side], marks[2], marks[3 + side]
    out = 2 * side - 1

    def near(mark: Floats, outward: float, down: float) -> Floats:
        return mark + np.array([out * outward, down])

    return {
        "nose": [(near(nose, 0.28, 0.05), (-out * 0.09, -0.05), 0.14)],
        "eyelids": [(near(eye, 0.03, -0.09), (out * 0.02, -0.07), 0.12)],
        "jaw": [(near(mouth, 0.5, 0.3), (-out * 0.15, -0.05), 0.3)],
        "lift": [
            (near(eye, 0.15, -0.35), (out * 0.04, -0.12), 0.3),
            (near(eye, 0.2, 0.55), (out * 0.08, -0.12), 0.3),
            (near(mouth, 0.4, 0.3), (-out * 0.06, -0.14), 0.35),
        ],
    }[kind]
