"""Keras to int8 TFLite: quantization, checks and bundles."""
