"""From a face to the vector that is compared."""

from typing import Any

from doorward.arrays import Floats, Grey, Run
from doorward.bundle import Bundle
from doorward.errors import BundleError
from doorward.vision import align, inputs
from doorward.vision.face import Face


def view_of(spec: dict[str, Any]) -> align.View:
    """The crop that an `input` entry asks for. By default it runs from the forehead to the chin."""
    size = spec["size"]
    return align.View(size, spec.get("eye_distance", size * 26 / 64), spec.get("eye_height", size * 23 / 64))


class FaceEncoder:
    def __init__(self, run: Run, spec: dict[str, Any]) -> None:
        """`spec` is the model's `input` entry in the manifest."""
        if spec.get("kind") not in inputs.KINDS:
            raise BundleError(f"unknown face input {spec.get('kind')!r}; known: {', '.join(inputs.KINDS)}")
        self._run = run
        self.prepare = inputs.KINDS[spec["kind"]]
        self.view = view_of(spec)

    @classmethod
    def of(cls, bundle: Bundle) -> "FaceEncoder":
        return cls(bundle.network("face"), bundle.spec("face")["input"])

    def embed(self, grey: Grey, face: Face) -> Floats:
        """A clear face gives a longer vector than a poor one, so a sum over frames weighs them by quality."""
        return self.embed_crop(align.sample(grey, *self.view.placement(face.pose), self.view.size))

    def embed_crop(self, crop: Grey) -> Floats:
        return self._run(self.prepare(crop))
