"""What the texture network sees, to tell skin from a print or a screen."""

from doorward.arrays import Floats, Grey
from doorward.vision import align, inputs
from doorward.vision.face import Face

VIEW = align.View(64, 30, 20)
"""The face alone: a background or a photo's border would give away the room rather than the surface."""


def crop(grey: Grey, pose: align.Pose) -> Grey:
    return align.sample(grey, *VIEW.placement(pose), VIEW.size)


def features(grey: Grey, face: Face) -> Floats:
    return inputs.standardised(crop(grey, face.pose))
