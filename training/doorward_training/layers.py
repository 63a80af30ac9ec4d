"""Building blocks that become single int8 operators."""

from typing import Any

import keras
from keras import layers

Tensor = Any
Size = int | tuple[int, int]


class FusedNorm(layers.BatchNormalization):
    """Trains on TensorFlow's fused kernel, which Keras 3 leaves unused. Checkpoints hold the plain layer."""

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None) -> Tensor:
        if not (training and self.trainable and keras.backend.backend() == "tensorflow"):
            return super().call(inputs, training=training)
        import tensorflow as tf

        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for moving, seen in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(self.momentum * moving + (1 - self.momentum) * seen)
        return outputs


def conv(x: Tensor, channels: int, kernel: Size = 3, stride: Size = 1, relu: bool = True) -> Tensor:
    x = layers.Conv2D(channels, kernel, stride, padding="same", use_bias=False)(x)
    x = FusedNorm(momentum=0.9)(x)
    return layers.ReLU()(x) if relu else x


def residual(x: Tensor, kernel: Size = 3, inner: int | None = None) -> Tensor:
    """Two convolutions beside a shortcut; `inner` narrows the first."""
    channels = x.shape[-1]
    branch = conv(conv(x, inner or channels, kernel), channels, kernel, relu=False)
    return layers.ReLU()(layers.Add()([x, branch]))
