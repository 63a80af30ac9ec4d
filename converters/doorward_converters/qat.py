"""Quantization-aware fine-tuning: the model, with its rounding simulated, learns to match its float self."""

from collections import defaultdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tqdm import trange

from doorward.errors import InputError
from doorward_converters.quantize import Inputs

BATCH = 32
LEARNING_RATE = 2e-5
FUSED = (keras.layers.BatchNormalization, keras.layers.ReLU, keras.layers.Activation)
"""TFLite folds these into the operator before them, so nothing is rounded on the way in."""


class Rounding(keras.layers.Layer):
    """Rounds to 8 bits over the range that it saw while `watching`. Gradients pass straight through."""

    def __init__(self) -> None:
        super().__init__()
        self.watching, self.low, self.high = False, 0.0, 1e-6

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape

    def call(self, values: Any) -> Any:
        if not self.watching:
            return tf.quantization.fake_quant_with_min_max_args(values, self.low, self.high)
        self.low, self.high = min(self.low, float(np.min(values))), max(self.high, float(np.max(values)))
        return values


def fine_tune(model: Any, inputs: Inputs, steps: int) -> Any:
    """A tuned copy of `model`. It needs no labels."""
    if not isinstance(model, keras.Function | keras.Sequential):
        raise InputError(f"--qat-steps needs a Functional or Sequential model, and {model.name} is neither")
    student = keras.models.clone_model(model)
    student.set_weights(model.get_weights())
    simulated, roundings = _with_rounding(student)

    by_shape = defaultdict(list)
    for sample in inputs:
        by_shape[sample.shape].append(sample)
    batches = [
        np.stack(same[start : start + BATCH]).astype(np.float32)
        for same in by_shape.values()
        for start in range(0, len(same), BATCH)
    ]
    for rounding in roundings:
        rounding.watching = True
    targets = [simulated(batch, training=False) for batch in batches]
    for rounding in roundings:
        rounding.watching = False

    variables = student.trainable_variables
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(LEARNING_RATE, steps))
    optimizer.build(variables)

    @tf.function(reduce_retracing=True, autograph=False)
    def step(batch: Any, target: Any) -> None:
        with tf.GradientTape() as buffer:
            with keras.StatelessScope([(variable, _rounded(variable)) for variable in variables]):
                output = simulated(batch, training=False)
            loss = tf.reduce_mean(tf.square(output - target)) / (tf.reduce_mean(tf.square(target)) + 1e-12)
        optimizer.apply(buffer.gradient(loss, variables), variables)

    random = np.random.default_rng(0)
    for _ in trange(steps, desc="fine-tuning", leave=False, disable=None):
        chosen = random.integers(len(batches))
        step(batches[chosen], targets[chosen])
    return student


def _with_rounding(model: Any) -> tuple[Any, list[Rounding]]:
    """The same layers and weights, with each tensor rounded where the int8 build stores it."""
    roundings: dict[int, tuple[Rounding, Any, Any]] = {}

    def rounded(tensor: Any) -> Any:
        if not isinstance(tensor, keras.KerasTensor) or tensor.dtype != "float32":
            return tensor
        if id(tensor) not in roundings:
            layer = Rounding()
            roundings[id(tensor)] = layer, tensor, layer(tensor)
        return roundings[id(tensor)][2]

    def call(layer: Any, *args: Any, **kwargs: Any) -> Any:
        return layer(
            *(args if isinstance(layer, FUSED) else keras.tree.map_structure(rounded, args)), **kwargs
        )

    graph = keras.Model(model.inputs[0], model.outputs[0])
    clone = keras.models.clone_model(graph, clone_function=lambda layer: layer, call_function=call)
    return keras.Model(clone.inputs[0], rounded(clone.outputs[0])), [each[0] for each in roundings.values()]


def _rounded(variable: Any) -> Any:
    """A kernel as the converter will round it: by output channel, or as a whole for a dense layer."""
    values = tf.convert_to_tensor(variable.value)
    if variable.ndim < 2:
        return values
    axes = list(range(variable.ndim - 1)) if variable.ndim > 2 else None
    step = tf.maximum(tf.reduce_max(tf.abs(values), axes, keepdims=True), 1e-12) / 127
    return values + tf.stop_gradient(tf.round(values / step) * step - values)
