"""The speaker network."""

import keras
from keras import layers, ops

from doorward_training.layers import FusedNorm, Tensor, conv
from doorward_training.sound.blocks import as_image, as_sequence, short_residual

FRAMES, BANDS, EMBEDDING = 160, 64, 192


def _embedding(x: Tensor) -> Tensor:
    """Pools each channel's mean and mean deviation; a standard deviation has no fast int8 kernel."""
    mean = layers.GlobalAveragePooling2D(keepdims=True)(x)
    deviation = layers.GlobalAveragePooling2D(keepdims=True)(layers.ReLU()(layers.Subtract()([x, mean])))
    halves = [conv(statistic, EMBEDDING, 1, relu=False) for statistic in (mean, deviation)]
    return layers.Reshape((EMBEDDING,))(layers.Add()(halves))


def _centred(energy: Tensor) -> Tensor:
    """Without each band's mean, which says as much about the microphone as about the voice."""
    return layers.Subtract()([energy, layers.GlobalAveragePooling1D(keepdims=True)(energy)])


class _Product(layers.Conv2D):
    """A convolution along time as one matrix product, which a CPU trains twice as fast in bfloat16."""

    def convolution_op(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        (taps, _, _, channels), steps = kernel.shape, inputs.shape[1]
        x = ops.reshape(inputs, (-1, steps, inputs.shape[3]))
        if taps > 1:
            x = ops.pad(x, [(0, 0), (taps // 2, taps // 2), (0, 0)])
            size = ops.shape(x)[0], steps, x.shape[2]  # indexing has a far slower gradient than `slice`
            x = ops.concatenate([ops.slice(x, (0, n, 0), size) for n in range(taps)], axis=-1)
        x = ops.matmul(ops.reshape(x, (-1, x.shape[2])), ops.reshape(kernel, (-1, channels)))
        return ops.reshape(x, (-1, steps, 1, channels))


def encoder(centred: bool = True, training_frames: int | None = None) -> keras.Model:
    """The form for training has the same weights and results."""
    frames, kind = (training_frames, _Product) if training_frames else (FRAMES, layers.Conv2D)

    def along_time(x: Tensor, channels: int, taps: int) -> Tensor:
        x = kind(channels, (taps, 1), padding="same", use_bias=False)(x)
        return FusedNorm(momentum=0.9)(x)

    energy = keras.Input((frames, BANDS))
    # Sliding along the bands too costs twice the time, and carries over far better to unseen microphones.
    x = conv(as_image(_centred(energy) if centred else energy), 32, (4, 6), 2)
    x = conv(short_residual(conv(x, 64, 3, 2)), 64, 3, (1, 2))
    x = layers.ReLU()(along_time(as_sequence(x), 256, 1))
    x = layers.ReLU()(layers.Add()([x, along_time(x, 256, 3)]))
    return keras.Model(energy, _embedding(layers.ReLU()(along_time(x, 640, 1))), name="voice")
