"""The speaker network with the losses that train it."""

from typing import Any

import keras
import numpy as np
from keras import ops

from doorward.media.arrays import Floats, unit
from doorward_training import sinc
from doorward_training.layers import Tensor
from doorward_training.losses import RunningMeanSoftmax, cosine_distance, normalise, pair_loss
from doorward_training.voice.batches import GROUP

PAIR_SCALE = 15.0
SHARED_WEIGHT = 12.0
TEACHER_WEIGHT = 6.0


class Trainer(keras.Model):
    """With a `bank`, it takes samples and learns the bank's cut-offs too. Without one, it takes log energy.

    `targets` has a teacher's vector for each of the first classes, which the network's must predict.
    """

    def __init__(
        self,
        network: keras.Model,
        classes: int,
        bank: sinc.SincEnergy | None = None,
        targets: Floats | None = None,
    ) -> None:
        super().__init__(dtype="float32")
        size = network.output_shape[1]
        self.network, self.bank, self.head = network, bank, RunningMeanSoftmax(classes, size, margin=0.2)
        self._targets = None
        if targets is not None:
            centred = unit(targets - targets.mean(axis=0))
            self._targets = np.pad(centred, [(0, classes - len(targets)), (0, 0)]).astype(np.float32)
            self.projection = self.add_weight(shape=(size, targets.shape[1]), name="projection")
        self.built = True

    def begin_at(self, centres: Floats) -> None:
        """Start from each class's vector as the network has it: random ones would undo what it knows."""
        self.head.centres.assign(centres)
        if self._targets is not None:
            taught = self._targets.any(axis=1)
            self.projection.assign(np.linalg.lstsq(centres[taught], self._targets[taught], rcond=0.03)[0])

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        frames = self.network.input_shape[1]
        energy = sinc.log_energy(self.bank(batch["samples"])[:, :frames]) if self.bank else batch["energy"]
        vectors, labels = normalise(self.network(energy, training=training)), batch["labels"]
        partners = ops.concatenate(ops.split(vectors, 2)[::-1])
        loss = pair_loss(vectors, partners, labels, PAIR_SCALE, margin=0.1) + self.head(vectors, labels)
        if self._targets is not None:
            targets = ops.take(self._targets, labels, axis=0)
            loss += TEACHER_WEIGHT * cosine_distance(ops.matmul(vectors, self.projection), targets)
        return loss + SHARED_WEIGHT * _shared(vectors)


def _shared(vectors: Tensor) -> Tensor:
    """What the strangers of a group have in common: at a door, it would count in each one's favour."""
    sums = ops.sum(ops.reshape(vectors, (-1, GROUP, vectors.shape[1])), axis=1)
    return ops.mean(ops.relu(ops.sum(ops.square(sums), axis=1) - GROUP)) / (GROUP * (GROUP - 1))
