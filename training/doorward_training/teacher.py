"""Teaching labels from Google's BlazeFace, face mesh and selfie segmenter (Apache 2.0).

They run only while the data is prepared. None of their weights is in a bundle.
"""

import zipfile
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from doorward.errors import InputError
from doorward.media.arrays import Floats, Grey
from doorward.models.network import load
from doorward.vision import align

_DETECTOR = "mediapipe/modules/face_detection/face_detection_short_range.tflite"
_MESH = "mediapipe/modules/face_landmark/face_landmark.tflite"
_SEGMENTER = "mediapipe/modules/selfie_segmentation/selfie_segmentation.tflite"
_SEGMENTER_SIDE = 256
_MESH_VIEW = align.CropGeometry(192, 52, 76)
_MESH_POINTS = np.array([(33, 133), (362, 263), (1, 4), (61, 61), (291, 291)])
"""Each of the five landmarks lies midway between two points of the mesh."""
_SIDE = 128
_ANCHORS = np.array(
    [
        complex(x + 0.5, y + 0.5) * _SIDE / cells
        for cells, each in ((16, 2), (8, 6))
        for y in range(cells)
        for x in range(cells)
        for _ in range(each)
    ]
)


class Teacher:
    def __init__(self, wheel: Path) -> None:
        self._detector, self._mesh = _load(wheel, _DETECTOR), _load(wheel, _MESH)

    def landmarks(self, grey: Grey) -> Floats | None:
        """None unless the picture holds exactly one clear face."""
        step = complex(1.25 * max(grey.shape) / _SIDE)
        origin = complex(*grey.shape[::-1]) / 2 - step * complex(_SIDE, _SIDE) / 2
        boxes, logits = _run(self._detector, align.sample(grey, step, origin, _SIDE), -1)
        points = align.to_complex(boxes.reshape(-1, 8, 2)) + _ANCHORS[:, None]
        best = logits.argmax()
        centre, _, left, right, nose, mouth, *_ = points[best]
        elsewhere = np.abs(points[:, 0] - centre) > boxes[best, 2] / 2
        if logits[best] < 0.5 or (logits[elsewhere] > 0).any():
            return None
        half = 0.41 * (right - left)
        landmarks = align.to_points(origin + step * np.array([left, right, nose, mouth - half, mouth + half]))
        for _ in range(2):
            step, origin = _MESH_VIEW.placement(align.Pose.of(landmarks))
            mesh, sure = _run(self._mesh, align.sample(grey, step, origin, _MESH_VIEW.size), 0)
            found = mesh.reshape(-1, 3)[_MESH_POINTS, :2].mean(axis=1) - 0.5
            landmarks = align.to_points(origin + step * align.to_complex(found))
        return landmarks if sure.item() > 2 else None


class Segmenter:
    def __init__(self, wheel: Path) -> None:
        self._model = _load(wheel, _SEGMENTER)

    def matte(self, grey: Grey) -> Grey:
        """255 where the picture shows a person and 0 elsewhere, with a narrow edge between."""
        (person,) = _run(self._model, np.asarray(cv2.resize(grey, (_SEGMENTER_SIDE, _SEGMENTER_SIDE))), 0)
        small = cv2.resize(person, grey.shape[::-1], interpolation=cv2.INTER_AREA)
        return (255 * np.clip(2.5 * small - 0.75, 0, 1)).astype(np.uint8)


def _load(wheel: Path, name: str) -> Interpreter:
    try:
        with zipfile.ZipFile(wheel) as archive:
            return load(archive.read(name))
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{wheel} is not the mediapipe 0.10.21 wheel: {error}") from error


def _run(model: Interpreter, grey: Grey, black: float) -> list[Floats]:
    colour = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB).astype(np.float32) * ((1 - black) / 255) + black
    model.set_tensor(model.get_input_details()[0]["index"], colour[None])
    model.invoke()
    return [model.get_tensor(output["index"])[0] for output in model.get_output_details()]
