"""The digit network. It is all convolutions, so the same weights serve any length."""

import keras
from keras import layers

from doorward.speech.digits import OUTPUTS
from doorward.speech.scanner import STEP
from doorward_training.layers import conv, residual
from doorward_training.sound.blocks import as_image, as_sequence, short_residual

FRAMES = 192


def network(bands: int, frames: int = FRAMES) -> keras.Model:
    energy = keras.Input((frames, bands))
    x = conv(as_image(energy), 32, 3, 2)
    x = short_residual(conv(x, 32, 3, 2))
    x = conv(as_sequence(x), 128, 1)
    for _ in range(4):
        x = residual(layers.Dropout(0.05)(x), (3, 1))
    x = layers.Conv2D(OUTPUTS, 1)(conv(x, 256, 1))
    return keras.Model(energy, layers.Reshape((frames // STEP, OUTPUTS))(x), name="digits")
