"""Cutting an upright, centred face out of a picture. Points are complex numbers here: x + iy."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from doorward.media.arrays import Floats, Grey

SHAPE = np.array([-0.5, 0.5, 0.6j, -0.41 + 1.1j, 0.41 + 1.1j])
"""The five landmarks of an average face, in eye distances from the point between the eyes."""
_MIDDLE = complex(SHAPE.mean())
_FIT = np.stack([(SHAPE - _MIDDLE).conj() / np.sum(np.abs(SHAPE - _MIDDLE) ** 2), np.full(5, 0.2)])
_ALIASING = 1.7
"""Picture pixels for each output pixel, beyond which interpolation skips too many."""


def to_complex(points: Floats) -> NDArray[Any]:
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def to_points(values: NDArray[Any]) -> Floats:
    return np.ascontiguousarray(values, np.complex128)[..., None].view(np.float64)


class Pose(NamedTuple):
    """Where a face is: the mean of its landmarks, and the step from one eye to the other."""

    centre: complex
    axis: complex

    @classmethod
    def of(cls, landmarks: Floats) -> "Pose":
        """The least-squares fit of the average face, so a turned head keeps its size."""
        axis, centre = _FIT.dot(to_complex(landmarks)).tolist()
        return cls(centre, axis)

    @property
    def landmarks(self) -> Floats:
        return to_points(self.centre + self.axis * (SHAPE - _MIDDLE))


@dataclass(frozen=True)
class CropGeometry:
    """A square crop: its side, and the distance between and height of the eyes, in its own pixels."""

    size: int
    eye_distance: float
    eye_height: float

    @cached_property
    def pose(self) -> Pose:
        between_eyes = complex((self.size - 1) / 2, self.eye_height)
        return Pose(between_eyes + self.eye_distance * _MIDDLE, complex(self.eye_distance))

    @cached_property
    def template(self) -> Floats:
        return self.pose.landmarks

    def placement(self, pose: Pose) -> tuple[complex, complex]:
        """(step, origin): the view's point p shows the picture's point origin + step × p."""
        step = pose.axis / self.eye_distance
        return step, pose.centre - step * self.pose.centre


PORTRAIT = CropGeometry(160, 48, 66)
"""What enrolment keeps: wide and fine enough for a later bundle to find and crop the face its own way."""


def crop(grey: Grey, landmarks: Floats, view: CropGeometry) -> Grey:
    return sample(grey, *view.placement(Pose.of(landmarks)), view.size)


def sample(grey: Grey, step: complex, origin: complex, size: int) -> Grey:
    """The square whose point p is the picture's origin + step × p. Beyond the picture, its edge repeats."""
    if abs(step) > _ALIASING:
        grey, step, origin = _reduced(grey, step, origin, size)
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(grey, matrix, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    )


def _reduced(grey: Grey, step: complex, origin: complex, size: int) -> tuple[Grey, complex, complex]:
    """The part that will be read, halved until it can be interpolated: OpenCV's quickest smooth reduction."""
    middle = origin + step * complex(size / 2, size / 2)
    reach = (abs(step.real) + abs(step.imag)) * (size / 2 + 2)
    height, width = grey.shape
    left = min(max(math.floor(middle.real - reach), 0), width - 1)
    top = min(max(math.floor(middle.imag - reach), 0), height - 1)
    grey = grey[top : max(int(middle.imag + reach), top + 1), left : max(int(middle.real + reach), left + 1)]
    origin -= complex(left, top)
    while abs(step) > _ALIASING and min(grey.shape) > 1:
        height, width = grey.shape[0] // 2, grey.shape[1] // 2
        grey = np.asarray(
            cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        )
        step, origin = step / 2, (origin - (0.5 + 0.5j)) / 2
    return grey, step, origin


def placed(landmarks: Floats, view: CropGeometry) -> Floats:
    """Where the landmarks lie in their own crop."""
    step, origin = view.placement(Pose.of(landmarks))
    return to_points((to_complex(landmarks) - origin) / step)
