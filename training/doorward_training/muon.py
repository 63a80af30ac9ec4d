"""AdamW, with orthogonalised momentum (Muon) for the kernels: a short run gets much further with it."""

import math
from typing import Any

import keras
from keras import ops

Tensor = Any
MOMENTUM = 0.95
LEAST_SIDE = 16
CENTRE_STEP = 0.6


class Muon(keras.optimizers.AdamW):
    """Keras's own Muon leaves convolutions to AdamW."""

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        if variable.name == "means":
            # Few rows have a gradient. Each moves at once, and by the same share whatever the clipping.
            spread = ops.sqrt(ops.mean(ops.square(gradient))) + 1e-12
            self.assign_sub(variable, gradient * (ops.cast(learning_rate, "float32") * CENTRE_STEP / spread))
            return
        rows, columns = math.prod(variable.shape[:-1]), variable.shape[-1]
        if "kernel" not in variable.name or min(rows, columns) < LEAST_SIDE:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        velocity = MOMENTUM * momentum + gradient
        self.assign(momentum, velocity)
        direction = _orthogonal(ops.reshape(gradient + MOMENTUM * velocity, (rows, columns)))
        size = ops.cast(learning_rate, "float32") * 0.2 * math.sqrt(max(rows, columns))  # as large as Adam's
        self.assign_sub(variable, size * ops.reshape(direction, variable.shape))


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1."""
    if matrix.shape[0] < matrix.shape[1]:
        return ops.transpose(_orthogonal(ops.transpose(matrix)))
    x = matrix * ops.rsqrt(ops.sum(ops.square(matrix)) + 1e-14)
    for _ in range(5):
        gram = ops.matmul(ops.transpose(x), x)
        x = 3.4445 * x + ops.matmul(x, -4.775 * gram + 2.0315 * ops.matmul(gram, gram))
    return x
