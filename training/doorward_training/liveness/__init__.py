"""The texture model of the liveness check, and the means to measure both its parts."""

from doorward_training.liveness.training import held_out, train

__all__ = ["held_out", "train"]
