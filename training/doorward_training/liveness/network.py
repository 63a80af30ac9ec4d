"""The texture network. Its last layers see the whole view, to tell which edges pass behind the person."""

import keras
from keras import layers, ops

from doorward.vision import texture
from doorward_training.layers import Tensor, conv

SMOOTHING = 0.04
"""Some web portraits are themselves scans of prints."""


def build() -> keras.Model:
    """From the standardised `texture.crop` to the logit that the face is live."""
    picture = layers.Input((texture.VIEW.size, texture.VIEW.size, 1))
    x = conv(conv(conv(picture, 16, 4, 2), 24, 3, 2), 32, 3, 2)
    x = conv(conv(conv(x, 32), 48, 3, 2), 48)
    return keras.Model(picture, layers.Dense(1)(layers.GlobalAveragePooling2D()(x)), name="liveness")


class Trainer(keras.Model):
    def __init__(self, model: keras.Model) -> None:
        super().__init__(dtype="float32")
        self.model = model

    def call(self, batch: tuple[Tensor, Tensor], training: bool = False) -> Tensor:
        pictures, live = batch
        logits = ops.cast(self.model(pictures, training=training), "float32")
        return keras.losses.binary_crossentropy(
            live[:, None], logits, from_logits=True, label_smoothing=SMOOTHING
        )
