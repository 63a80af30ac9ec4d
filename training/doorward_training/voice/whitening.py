"""Evens out the directions of a speaker network's vectors, of which a few would decide each cosine."""

import keras
import numpy as np

from doorward.media.arrays import Floats

SHRINKAGE = 0.3
"""Of the mean variance, added to every direction's, so that the faintest are not blown up."""


def whiten(model: keras.Model, inputs: Floats) -> None:
    """Folds the change into the two last convolutions, whose sum is the vector. It costs nothing to run."""
    if len(inputs) <= model.output_shape[1]:  # too few to measure the directions on
        return
    vectors = model.predict(inputs, batch_size=128, verbose=0)
    variances, directions = np.linalg.eigh(np.cov(vectors.T))
    change = directions / np.sqrt(variances / variances.mean() + SHRINKAGE) @ directions.T
    convolutions, norms = (
        [layer for layer in model.layers if isinstance(layer, kind)][-2:]
        for kind in (keras.layers.Conv2D, keras.layers.BatchNormalization)
    )
    for convolution, norm in zip(convolutions, norms, strict=True):
        gamma, beta, mean, variance = norm.get_weights()
        gain, ones = gamma / np.sqrt(variance + norm.epsilon), np.ones_like(gamma)
        convolution.set_weights([convolution.get_weights()[0] * gain @ change])
        offset = (beta - mean * gain - vectors.mean(axis=0) / 2) @ change
        norm.set_weights([ones, offset, 0 * ones, ones - norm.epsilon])
