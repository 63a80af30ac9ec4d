"""BNet as in the first paper's Table 2, and its neural baselines. Each ends in a vector of its own.

`narrow` divides every width, for the quick study.
"""

import math
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from doorward.identity.bimodal import SLOPE
from doorward_training.papers.data import SIZE, WINDOW
from doorward_training.sinc import SincConv

Tensor = Any


def _normalise(x: Tensor) -> Tensor:
    # The default momentum would leave a short run's statistics far behind its weights.
    return layers.BatchNormalization(momentum=0.9)(x)


def _activate(x: Tensor, slope: float = SLOPE) -> Tensor:
    return _normalise(layers.LeakyReLU(slope)(x))


@keras.saving.register_keras_serializable("doorward")
class BlockSinc(SincConv):
    """The same outputs, from blocks of 25 samples as channels and 25 shifted copies of each filter.

    TensorFlow's gradient of a convolution with one input channel takes seconds a batch on a processor.
    """

    def block_kernel(self, length: int) -> Tensor:
        block = math.gcd(length, self.taps - 1, 25)
        padded = ops.pad(self.filters(), ((block - 1, block - 1), (0, 0)))
        places = np.arange(self.taps + block - 1)[:, None] + np.arange(block)[::-1]
        return ops.reshape(ops.take(padded, places, axis=0), (-1, block, block * self.bands))

    def call(self, samples: Tensor) -> Tensor:
        kernel = self.block_kernel(length := samples.shape[1])
        blocks = ops.conv(ops.reshape(samples, (-1, length // kernel.shape[1], kernel.shape[1])), kernel)
        return ops.reshape(blocks, (-1, length - self.taps + 1, self.bands))


@keras.saving.register_keras_serializable("doorward")
class WeightedAverage(layers.Layer):
    """Equation 2: p · face + (1 − p) · voice, with p learned from 0.5."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.p = self.add_weight(shape=(), initializer=keras.initializers.Constant(0.5), name="p")

    def call(self, vectors: list[Tensor]) -> Tensor:
        face, voice = vectors
        return ops.multiply(self.p, face - voice) + voice


FUSERS = {"average": layers.Average, "concatenation": layers.Concatenate, "weighted": WeightedAverage}


def face_branch(narrow: int = 1) -> keras.Model:
    x = codes = keras.Input((SIZE, SIZE, 1))
    for filters, kernel in ((32, 3), (64, 5)):
        x = layers.MaxPool2D(2)(_activate(layers.Conv2D(filters // narrow, kernel)(x)))
    return keras.Model(codes, _activate(layers.Dense(512 // narrow)(layers.Flatten()(x))), name="face")


def voice_branch(narrow: int = 1) -> keras.Model:
    samples = keras.Input((WINDOW,))
    x = layers.MaxPool1D(5)(_activate(BlockSinc(120 // narrow, 251)(samples)))
    for filters in (32, 64):
        x = layers.MaxPool1D(5)(_activate(layers.Conv1D(filters // narrow, 5)(x)))
    return keras.Model(samples, _activate(layers.Dense(512 // narrow)(layers.Flatten()(x))), name="voice")


def fusion_head(fusion: str, narrow: int = 1) -> keras.Model:
    vectors = [keras.Input((512 // narrow,)) for _ in range(2)]
    x = layers.LeakyReLU(SLOPE)(layers.Dense(512 // narrow)(FUSERS[fusion](name="fusion")(vectors)))
    return keras.Model(vectors, _normalise(layers.Dropout(0.5)(x)), name="bimodal")


def bnet(fusion: str, narrow: int = 1) -> keras.Model:
    """LBP codes and 125 ms of speech to the bimodal vector. Its parts are named face, voice and bimodal."""
    codes, samples = keras.Input((SIZE, SIZE, 1)), keras.Input((WINDOW,))
    vectors = [face_branch(narrow)(codes), voice_branch(narrow)(samples)]
    return keras.Model([codes, samples], fusion_head(fusion, narrow)(vectors))


def resnet(narrow: int = 1) -> keras.Model:
    """He and others' stem and four basic residual blocks, on the grey crop."""

    def convolve(x: Tensor, filters: int, kernel: int, stride: int) -> Tensor:
        return _normalise(layers.Conv2D(filters // narrow, kernel, stride, "same", use_bias=False)(x))

    grey = keras.Input((SIZE, SIZE, 1))
    x = layers.MaxPool2D(3, 2, "same")(ops.relu(convolve(grey, 64, 7, 2)))
    for filters, stride in ((64, 1), (128, 2), (256, 2), (512, 2)):
        shortcut = x if stride == 1 else convolve(x, filters, 1, stride)
        x = ops.relu(shortcut + convolve(ops.relu(convolve(x, filters, 3, stride)), filters, 3, 1))
    return keras.Model(grey, layers.GlobalAveragePooling2D()(x))


def sincnet(window: int, narrow: int = 1) -> keras.Model:
    """Ravanelli and Bengio's network: 80 sinc filters, two convolutions, three dense layers of 2,048."""

    def layer_norm(x: Tensor) -> Tensor:
        return layers.GroupNormalization(1, epsilon=1e-6)(x)

    samples = keras.Input((window,))
    x = ops.abs(BlockSinc(80 // narrow, 251)(layers.LayerNormalization(epsilon=1e-6)(samples)))
    x = layers.LeakyReLU(0.2)(layer_norm(layers.MaxPool1D(3)(x)))
    for _ in range(2):
        x = layers.LeakyReLU(0.2)(layer_norm(layers.MaxPool1D(3)(layers.Conv1D(60 // narrow, 5)(x))))
    x = layers.Flatten()(x)
    for _ in range(3):
        x = layers.LeakyReLU(0.2)(_normalise(layers.Dense(2048 // narrow)(x)))
    return keras.Model(samples, x)


def xvector(frames: int, bands: int, narrow: int = 1) -> tuple[keras.Model, keras.Model]:
    """Snyder and others' time-delay network: up to the x-vector, and the layers above it that train it."""
    x = energies = keras.Input((frames, bands))
    for width, kernel, dilation in ((512, 5, 1), (512, 3, 2), (512, 3, 3), (512, 1, 1), (1500, 1, 1)):
        x = _normalise(layers.Conv1D(width // narrow, kernel, dilation_rate=dilation, activation="relu")(x))
    statistics = ops.concatenate([ops.mean(x, axis=1), ops.sqrt(ops.var(x, axis=1) + 1e-5)], axis=-1)
    vector = keras.Input((512 // narrow,))
    above = _normalise(layers.Dense(512 // narrow, activation="relu")(_normalise(ops.relu(vector))))
    return keras.Model(energies, layers.Dense(512 // narrow)(statistics)), keras.Model(vector, above)
