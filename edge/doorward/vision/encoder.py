"""From a face to the vector that is compared."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from doorward.errors import BundleError
from doorward.media.arrays import Floats, Grey, NetworkFunction
from doorward.models.bundle import Bundle
from doorward.vision import align, inputs
from doorward.vision.face import Face

ARCFACE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
"""Where ArcFace's alignment puts the five landmarks, in a crop of 112 pixels."""


def view_of(spec: Mapping[str, Any]) -> align.CropGeometry:
    """The crop that an `input` entry asks for: ArcFace's for `rgb`, else from the forehead to the chin."""
    size = spec["size"]
    distance, height = size * 26 / 64, size * 23 / 64
    if spec.get("kind") == "rgb":
        pose = align.Pose.of(ARCFACE * size / 112)
        distance, height = abs(pose.axis), float(pose.landmarks[:2, 1].mean())
    return align.CropGeometry(size, spec.get("eye_distance", distance), spec.get("eye_height", height))


class FaceEncoder:
    def __init__(self, run: NetworkFunction, spec: Mapping[str, Any]) -> None:
        """`spec` is the model's `input` entry in the manifest."""
        if spec.get("kind") not in inputs.KINDS:
            raise BundleError(f"unknown face input {spec.get('kind')!r}; known: {', '.join(inputs.KINDS)}")
        self._run = run
        options = {name: spec[name] for name in ("mean", "scale") if name in spec}
        self._values = partial(inputs.KINDS[spec["kind"]], **options)
        self._channels_first = spec.get("channels_first", False)
        self.view = view_of(spec)

    @classmethod
    def of(cls, bundle: Bundle) -> "FaceEncoder":
        return cls(bundle.network("face"), bundle.spec("face").input)

    def embed(self, grey: Grey, face: Face) -> Floats:
        """A clear face gives a longer vector than a poor one, so a sum over frames weighs them by quality."""
        return self.embed_crop(align.sample(grey, *self.view.placement(face.pose), self.view.size))

    def embed_crop(self, crop: Grey) -> Floats:
        return self._run(self.prepare(crop)).ravel()

    def prepare(self, crop: Grey) -> Floats:
        """The network's input for a crop in this encoder's view."""
        values = self._values(crop)
        return values.transpose(2, 0, 1) if self._channels_first else values
