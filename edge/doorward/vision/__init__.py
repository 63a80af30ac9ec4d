"""Faces: detection, alignment, LBP, the encoder and liveness."""
