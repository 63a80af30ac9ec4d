"""Encoders that were trained elsewhere, to convert or to learn from."""

from doorward_training.pretrained.encoder import PretrainedEncoder
from doorward_training.pretrained.inputs import InputOptions

__all__ = ["InputOptions", "PretrainedEncoder"]
