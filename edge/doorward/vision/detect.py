"""Finding faces: the detector proposes places, and the landmarks network confirms and refines each."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from doorward.arrays import Grey, Run
from doorward.bundle import Bundle
from doorward.vision import align, inputs
from doorward.vision.align import Pose, View
from doorward.vision.face import Face

SCENE = 160
"""The detector sees the whole picture in a square of this side."""
CELL = 16
"""Each cell of this side gets a logit, the offset (x, y) in cells, log(eye distance / CELL), roll."""
GAIN = 4.0
"""The last four are scaled up by this, to share the logit's int8 range."""
CLOSE_UP = View(64, 20, 25)
"""The landmarks network sees this, and gives a logit and each landmark's offset from the view's template."""

PROPOSAL_LOGIT = -2.0
FIRST_LOGIT = -1.0
FACE_LOGIT = 1.0
NEW_FACE_LOGIT = 3.5
"""A face must be surer to be found than to be followed."""
MOST_PROPOSALS = 12


def scene_placement(shape: Sequence[int]) -> tuple[complex, complex]:
    """(step, origin) that fit a picture of `shape` into the middle of the detector's square."""
    height, width = shape
    step = complex(max(height, width) / SCENE)
    return step, complex(width - 1, height - 1) / 2 - step * complex(SCENE - 1, SCENE - 1) / 2


def cell_centre(row: int, column: int) -> complex:
    return complex(column + 0.5, row + 0.5) * CELL


def propose(detector: Run, grey: Grey) -> list[Pose]:
    """Places that may hold a face, the likeliest first."""
    step, origin = scene_placement(grey.shape)
    cells = detector(inputs.standardised(align.sample(grey, step, origin, SCENE)))
    rows, columns = np.nonzero(cells[..., 0] > PROPOSAL_LOGIT)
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


def refine(landmarks: Run, grey: Grey, pose: Pose, least_logit: float = FACE_LOGIT) -> Face | None:
    """The face at about `pose`, if there is one."""
    step, origin = CLOSE_UP.placement(pose)
    result = landmarks(inputs.standardised(align.sample(grey, step, origin, CLOSE_UP.size)))
    logit = float(result[0])
    if logit < least_logit:
        return None
    points = origin + step * align.to_complex(CLOSE_UP.template + result[1:].reshape(5, 2))
    return Face(align.to_points(points), 1 / (1 + math.exp(-logit)))


class FaceFinder:
    def __init__(self, detector: Run, landmarks: Run) -> None:
        self._detector, self._landmarks = detector, landmarks

    @classmethod
    def of(cls, bundle: Bundle) -> "FaceFinder":
        return cls(bundle.network("detector"), bundle.network("landmarks"))

    def find(self, grey: Grey) -> list[Face]:
        """Every face, the largest first."""
        faces: list[Face] = []
        for pose in propose(self._detector, grey):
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


def _same_place(a: Pose, b: Pose) -> bool:
    return abs(a.centre - b.centre) < max(abs(a.axis), abs(b.axis))
