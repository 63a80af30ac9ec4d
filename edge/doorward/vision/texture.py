"""What the texture network sees, to tell a person from a picture of one."""

from doorward.media.arrays import Grey
from doorward.vision import align

VIEW = align.CropGeometry(64, 12, 26)
"""The head and what is around it, where a print has its edges and the hands that hold it. In grey, the skin
alone does not tell a good print from a face."""
INPUT = {"kind": "surroundings", "size": VIEW.size}
"""The model's `input` entry in the manifest."""


def crop(grey: Grey, pose: align.Pose) -> Grey:
    return align.sample(grey, *VIEW.placement(pose), VIEW.size)
