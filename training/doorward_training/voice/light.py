"""The recipe for a CPU: a frozen bank, a light network, and a loss that gets going quickly."""

from typing import Any

import keras
from keras import ops

from doorward_training.layers import Tensor
from doorward_training.losses import MarginSoftmax, normalise

FRAMES, ROWS = 120, 192
PAIR_SCALE = 15.0


class LightTrainer(keras.Model):
    """Each crop must also pick its partner out of the batch, which works before the class centres do."""

    def __init__(self, network: keras.Model, classes: int) -> None:
        super().__init__(dtype="float32")
        self.network, self.head = network, MarginSoftmax(classes, network.output_shape[1], margin=0.15)
        self.built = True

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        vectors = normalise(self.network(batch["energy"], training=training))
        labels = batch["labels"]
        partners = ops.concatenate(ops.split(vectors, 2)[::-1])
        own = PAIR_SCALE * (ops.sum(vectors * partners, axis=1, keepdims=True) - 0.1)
        rivals = PAIR_SCALE * ops.matmul(vectors, ops.transpose(vectors))
        rivals = ops.where(ops.equal(labels[:, None], labels[None]), -100.0, rivals)
        pairs = ops.logsumexp(ops.concatenate([own, rivals], axis=1), axis=1) - own[:, 0]
        return pairs + 0.5 * self.head(vectors, labels)
