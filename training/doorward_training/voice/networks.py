"""The speaker network that ships, and the larger one that teaches it."""

import keras
from keras import layers

from doorward_training.layers import Tensor, conv, residual
from doorward_training.sound.blocks import as_image, as_sequence, short_residual

FRAMES, BANDS, EMBEDDING = 160, 64, 192


def _embedding(x: Tensor) -> Tensor:
    """Pools each channel's mean and mean deviation; a standard deviation has no fast int8 kernel."""
    mean = layers.GlobalAveragePooling2D(keepdims=True)(x)
    deviation = layers.GlobalAveragePooling2D(keepdims=True)(layers.ReLU()(layers.Subtract()([x, mean])))
    halves = [conv(statistic, EMBEDDING, 1, relu=False) for statistic in (mean, deviation)]
    return layers.Reshape((EMBEDDING,))(layers.Add()(halves))


def student(band_means: bool = True) -> keras.Model:
    x = energy = keras.Input((FRAMES, BANDS))
    if not band_means:
        x = layers.Subtract()([x, layers.GlobalAveragePooling1D(keepdims=True)(x)])
    x = conv(as_image(x), 16, 3, (2, 1))
    x = conv(x, 32, 3, (1, 2))
    x = residual(conv(x, 48, 3, (2, 2)))
    x = short_residual(conv(x, 64, 3, (1, 2)))
    x = conv(as_sequence(x), 256, 1)
    for _ in range(3):
        x = short_residual(x, (3, 1))
    return keras.Model(energy, _embedding(conv(x, 640, 1)), name="voice")


def teacher() -> keras.Model:
    energy = keras.Input((FRAMES, BANDS))
    x = conv(as_image(energy), 32, 3)
    for channels, strides, blocks in ((64, (2, 2), 2), (128, (2, 2), 3), (256, (1, 2), 2)):
        x = conv(x, channels, 3, strides)
        for _ in range(blocks):
            x = residual(x)
    return keras.Model(energy, _embedding(as_sequence(x)), name="teacher")
