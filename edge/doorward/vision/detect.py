"""Finding faces: the detector proposes places, and the landmarks network confirms and refines each."""

import cmath
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from doorward.media.arrays import Floats, Grey, NetworkFunction
from doorward.models.bundle import Bundle
from doorward.vision import align, inputs
from doorward.vision.align import CropGeometry, Pose
from doorward.vision.face import Face

SCENE = 160
"""The detector sees a window of the picture in a square of this side."""
CELL = 16
"""Each cell of this side gets a logit, the offset (x, y) in cells, log(eye distance / CELL), roll."""
GAIN = 4.0
"""The last four are scaled up by this, to share the logit's int8 range."""
CLOSE_UP = CropGeometry(64, 20, 25)
"""The landmarks network sees this, and gives a logit and each landmark's offset from the view's template."""

PROPOSAL_LOGIT = -2.0
LAST_RESORT_LOGIT = -3.0
"""The likeliest place is tried down to this, as a blurred face needs."""
FIRST_LOGIT = -1.0
FACE_LOGIT = 1.0
NEW_FACE_LOGIT = 3.5
"""A face must be surer to be found than to be followed."""
MOST_PROPOSALS = 12
FAINT_CONTRAST = 16.0
"""Below this deviation in grey levels, a face is at dusk or against the light."""
SHADOW_LEVEL = 80
FINEST_STEP = 4
"""Picture pixels for each of the detector's, at which it still sees the smallest face that can be judged."""
OVERLAP = 40
"""Of neighbouring tiles, in the detector's pixels: any face that needs them fits into one."""
SURE_EYE_DISTANCE = 10
"""In the detector's pixels. Beside a smaller face than this, it may have missed one as large."""


class Window(NamedTuple):
    """A square of a picture: its middle as x + iy, and its side."""

    centre: complex
    side: float
    shadows: bool = False
    """Whether only its dark parts are looked at, where a face is that has the sky behind it."""

    @classmethod
    def whole(cls, shape: Sequence[int], shadows: bool = False) -> "Window":
        height, width = shape
        return cls(complex(width - 1, height - 1) / 2, max(height, width), shadows)

    def holds(self, x: Floats, y: Floats) -> bool:
        """Whether any of these points lies inside."""
        return bool((np.maximum(abs(x - self.centre.real), abs(y - self.centre.imag)) < self.side / 2).any())

    @property
    def placement(self) -> tuple[complex, complex]:
        """(step, origin): the detector's point p shows the picture's point origin + step × p."""
        step = complex(self.side / SCENE)
        return step, self.centre - step * complex(SCENE - 1, SCENE - 1) / 2


@lru_cache(maxsize=16)
def tiles(shape: tuple[int, ...]) -> tuple[Window, ...]:
    """Windows that show faces too small to be seen in the whole picture. Most small pictures need none."""
    windows: list[Window] = []
    side = FINEST_STEP * SCENE
    while 1.1 * side < max(shape):
        stride = side * (1 - OVERLAP / SCENE)
        rows, columns = (
            np.linspace(side / 2, length - side / 2, 1 + math.ceil((length - side) / stride)).tolist()
            if length > side
            else [length / 2]
            for length in shape
        )
        windows += [Window(complex(x - 0.5, y - 0.5), side) for y in rows for x in columns]
        side *= 4
    return tuple(windows)


def cell_centre(row: int, column: int) -> complex:
    return complex(column + 0.5, row + 0.5) * CELL


def propose(detector: NetworkFunction, grey: Grey, window: Window | None = None) -> list[Pose]:
    """Places that may hold a face, the likeliest first."""
    window = window or Window.whole(grey.shape)
    step, origin = window.placement
    scene = align.sample(grey, step, origin, SCENE)
    if window.shadows:
        scene = np.minimum(scene, SHADOW_LEVEL)
    cells = detector(_lifted(scene, scene, blur=1.3))
    least = min(PROPOSAL_LOGIT, max(cells[..., 0].max(), LAST_RESORT_LOGIT))
    rows, columns = np.nonzero(cells[..., 0] >= least)
    found = sorted(
        zip(cells[rows, columns].tolist(), rows.tolist(), columns.tolist(), strict=True), reverse=True
    )
    poses: list[Pose] = []
    for (_, x, y, size, roll), row, column in found:
        centre = cell_centre(row, column) + complex(x, y) * CELL / GAIN
        pose = Pose(origin + step * centre, step * CELL * cmath.exp(complex(size, roll) / GAIN))
        if not any(_same_place(pose, other) for other in poses):
            poses.append(pose)
    return poses[:MOST_PROPOSALS]


def refine(
    landmarks: NetworkFunction, grey: Grey, pose: Pose, least_logit: float = FACE_LOGIT
) -> Face | None:
    """The face at about `pose`, if there is one."""
    step, origin = CLOSE_UP.placement(pose)
    close_up = align.sample(grey, step, origin, CLOSE_UP.size)
    result = landmarks(_lifted(close_up, close_up[14:54, 16:48], blur=0.8))
    logit = float(result[0])
    if logit < least_logit:
        return None
    points = origin + step * align.to_complex(CLOSE_UP.template + result[1:].reshape(5, 2))
    return Face(align.to_points(points), 1 / (1 + math.exp(-logit)))


class FaceFinder:
    def __init__(self, detector: NetworkFunction, landmarks: NetworkFunction) -> None:
        self._detector, self._landmarks = detector, landmarks

    @classmethod
    def of(cls, bundle: Bundle) -> "FaceFinder":
        return cls(bundle.network("detector"), bundle.network("landmarks"))

    def find(self, grey: Grey) -> list[Face]:
        """The faces, the largest first. Beside a face that is near, those that are far may be left out."""
        whole = Window.whole(grey.shape)
        faces = self.find_in(grey, [whole])
        if faces and faces[0].eye_distance >= SURE_EYE_DISTANCE * whole.side / SCENE:
            return faces
        faces = self.find_in(grey, tiles(grey.shape), faces)
        return faces or self.find_in(grey, [Window.whole(grey.shape, shadows=True)])

    def find_in(self, grey: Grey, windows: Iterable[Window], known: Iterable[Face] = ()) -> list[Face]:
        """The faces in these windows and those already `known`, the largest first."""
        faces = list(known)
        for window in windows:
            for pose in propose(self._detector, grey, window):
                rough = refine(self._landmarks, grey, pose, FIRST_LOGIT)
                face = rough and refine(self._landmarks, grey, rough.pose, NEW_FACE_LOGIT)
                if face and not any(_same_place(face.pose, other.pose) for other in faces):
                    faces.append(face)
        return sorted(faces, key=lambda face: -face.eye_distance)

    def follow(self, grey: Grey, face: Face) -> Face | None:
        """The same face in the next frame, without the detector; None if it has left or moved too far."""
        return refine(self._landmarks, grey, face.pose)


def central(faces: Sequence[Face], shape: Sequence[int]) -> Face:
    """The face nearest the middle of a picture of `shape`."""
    return min(faces, key=lambda face: math.dist(face.centre, (shape[1] / 2, shape[0] / 2)))


def _lifted(picture: Grey, subject: Grey, blur: float) -> Floats:
    """A network's input. A faint `subject` gets the whole range of grey, and its grain is smoothed."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(subject))
    if deviation < FAINT_CONTRAST:
        gain = 128 / inputs.MOST_DEVIATIONS / (deviation + 0.3)
        stretched = cv2.addWeighted(picture, gain, picture, 0, 128 - gain * mean)
        picture = np.asarray(cv2.GaussianBlur(stretched, (0, 0), blur))
    return inputs.standardised(picture)


def _same_place(a: Pose, b: Pose) -> bool:
    return abs(a.centre - b.centre) < max(abs(a.axis), abs(b.axis))
