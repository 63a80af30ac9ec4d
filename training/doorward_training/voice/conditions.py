"""Outputs that estimate a recording's conditions, read from the statistics that the network has pooled."""

import keras
import numpy as np

from doorward.media.arrays import Floats
from doorward.media.sound import RATE
from doorward_training.sound.channel import Channel

NAMES = ("echo", "noise", "chatter", "narrow band", "lossy codec")
RIDGE = 0.05
"""For each window, on statistics of unit variance."""
UNIT = 2.5
"""A condition of 1 is so many times a speaker value's spread, so that both suit one int8 range."""


def of(channel: Channel) -> Floats:
    """The channel's conditions, each from 0 for none to 1 for the worst that training draws."""
    rate = channel.codec.rate if channel.codec else RATE
    levels = [
        (19 - channel.echo_db) / 22,
        1 - min(channel.noise_db, channel.hiss_db) / 35,
        1 - channel.chatter_db / 28,
        min(channel.band_hertz[1], rate / 2) < 4500,
        (1 - channel.quality / 2) * bool(channel.codec and rate >= RATE),
    ]
    return np.clip(levels, 0, 1).astype(np.float32)


def with_outputs(model: keras.Model, count: int) -> keras.Model:
    """A copy whose vector is cut, or padded with zeros, to `count` values."""
    changes = {layer.name: {"filters": count} for layer in _last_two(model, keras.layers.Conv2D)}
    if isinstance(model.layers[-1], keras.layers.Reshape):
        changes[model.layers[-1].name] = {"target_shape": (count,)}  # type: ignore[dict-item]
    copy = keras.models.clone_model(
        model,
        clone_function=lambda layer: layer.from_config(layer.get_config() | changes.get(layer.name, {})),
    )
    for variable, value in zip(copy.weights, model.get_weights(), strict=True):
        fitted, kept = np.zeros(variable.shape, np.float32), min(value.shape[-1], variable.shape[-1])
        fitted[..., :kept] = value[..., :kept]
        variable.assign(fitted)
    return copy


def estimating(model: keras.Model, windows: Floats, conditions: Floats) -> keras.Model:
    """A copy whose vector is centred, and ends as `doorward.identity.conditions` reads it.

    It is all folded into the two last convolutions, whose sum is the vector, so it costs nothing to run.
    """
    size, copy = model.output_shape[1], with_outputs(model, model.output_shape[1] + len(NAMES) + 1)
    convolutions = _last_two(copy, keras.layers.Conv2D)
    probe = keras.Model(copy.inputs[0], [copy.outputs[0], *(layer.input for layer in convolutions)])
    vectors, *pooled = (rows.reshape(len(rows), -1) for rows in probe.predict(windows, 64, verbose=0))
    one = UNIT * vectors[:, :size].std(axis=0).mean()
    slopes = np.split(one * _ridge(np.hstack(pooled), conditions), 2)
    means = np.concatenate([np.zeros(size), one * conditions.mean(axis=0), [one]])
    norms = _last_two(copy, keras.layers.BatchNormalization)
    for convolution, norm, statistics, slope in zip(convolutions, norms, pooled, slopes, strict=True):
        gamma, _, _, variance = norm.get_weights()
        kernel, ones = (
            convolution.get_weights()[0][0, 0] * gamma / np.sqrt(variance + norm.epsilon),
            gamma * 0 + 1,
        )
        kernel[:, size:-1] = slope
        convolution.set_weights([kernel[None, None]])
        norm.set_weights([ones, means / 2 - statistics.mean(axis=0) @ kernel, 0 * ones, ones - norm.epsilon])
    return copy


def _ridge(inputs: Floats, targets: Floats) -> Floats:
    spread = inputs.std(axis=0) + 1e-2 * inputs.std() + 1e-9
    standard = (inputs - inputs.mean(axis=0)) / spread
    gram = standard.T @ standard + RIDGE * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, standard.T @ (targets - targets.mean(axis=0))) / spread[:, None]


def _last_two(model: keras.Model, kind: type) -> list[keras.layers.Layer]:
    return [layer for layer in model.layers if isinstance(layer, kind)][-2:]
