"""Layers of the networks that listen. Tensors are (time, bands, channels), which int8 kernels run whole."""

from keras import layers

from doorward_training.layers import Size, Tensor, conv


def short_residual(x: Tensor, kernel: Size = 3) -> Tensor:
    """One convolution beside a shortcut."""
    return layers.ReLU()(layers.Add()([x, conv(x, x.shape[-1], kernel, relu=False)]))


def as_image(energy: Tensor) -> Tensor:
    return layers.Reshape((energy.shape[1], energy.shape[2], 1))(energy)


def as_sequence(x: Tensor) -> Tensor:
    """The bands become channels."""
    return layers.Reshape((x.shape[1], 1, x.shape[2] * x.shape[3]))(x)
