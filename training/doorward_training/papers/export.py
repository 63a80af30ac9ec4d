"""BNet's branches in a form that survives 8 bits. They compute the same as the trained ones."""

import keras
import numpy as np
from keras import layers, ops

from doorward_training import checkpoint
from doorward_training.papers.networks import BlockSinc


def for_int8(branch: keras.Model) -> keras.Model:
    chain = checkpoint.in_float32(branch).layers[1:]
    # New layers need names: in a fresh process, the default ones are those of the loaded layers.
    x = source = keras.Input(branch.input_shape[1:], name="source")
    for layer in chain:
        if isinstance(layer, BlockSinc):  # an int8 convolution needs a constant kernel
            kernel = ops.convert_to_numpy(layer.block_kernel(x.shape[1]))
            taps, block, channels = kernel.shape
            weighted = layers.Conv1D(channels, taps, use_bias=False, name="sinc")
            x = weighted(layers.Reshape((x.shape[1] // block, block), name="blocks")(x))
            x = layers.Reshape(layer.output.shape[1:], name="bands")(x)
            weighted.set_weights([kernel])
            continue
        if isinstance(layer, layers.BatchNormalization):
            _equalise(weighted, layer)
        elif layer.weights:
            weighted = layer
        x = layer(x)
    return keras.Model(source, x, name=branch.name)


def _equalise(weighted: keras.Layer, norm: keras.Layer) -> None:
    """Moves each channel's scaling ahead of the leaky ReLU, so that a faint one is not rounded away first."""
    gamma, beta, mean, variance = norm.get_weights()
    gain = 1 / np.sqrt(variance + norm.epsilon)
    weighted.set_weights([each * np.resize(gain, each.shape[-1]) for each in weighted.get_weights()])
    norm.set_weights([gamma, beta, mean * gain, np.ones_like(gain) - norm.epsilon])
