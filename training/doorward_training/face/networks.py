"""The encoder that ships, and the larger teacher that it can learn from."""

import keras
import numpy as np

from doorward.vision.inputs import KINDS
from doorward_training.layers import conv, residual

SIDE = 64
EMBEDDING = 128
STAGES = {
    "door": ((32, 0, 0), (64, 64, 1), (128, 128, 2), (192, 128, 1)),
    "teacher": ((96, 96, 2), (192, 192, 3), (320, 320, 3), (384, 0, 0)),
    "tiny": ((8, 0, 0), (16, 0, 0), (16, 0, 0), (32, 0, 0)),
}
"""For each halving of the picture: channels, channels inside a residual block, and blocks."""


def encoder(size: str, kind: str) -> keras.Model:

    x = picture = keras.Input(KINDS[kind](np.zeros((SIDE, SIDE), np.uint8)).shape)
    for channels, inner, blocks in STAGES[size]:
        x = conv(x, channels, 4 if x is picture else 3, 2)
        for _ in range(blocks):
            x = residual(x, inner=inner)
    x = keras.layers.Dropout(0.25)(x) if size == "teacher" else x
    x = conv(x, EMBEDDING, x.shape[1], x.shape[1], relu=False)
    return keras.Model(picture, keras.layers.Flatten()(x), name="face")
