"""The face encoder: LBP bit planes and the grey crop, through a residual network, to 128 values."""

from doorward_training.face.train import train
from doorward_training.face.validation import held_out

__all__ = ["held_out", "train"]
