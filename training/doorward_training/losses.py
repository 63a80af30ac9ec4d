"""Losses for embeddings. They compute in float32, also under mixed precision."""

from typing import Any

import keras
from keras import ops

Tensor = Any


def normalise(vectors: Tensor) -> Tensor:
    vectors = ops.cast(vectors, "float32")
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-8)


def cosine_distance(student: Tensor, teacher: Tensor) -> Tensor:
    """For distillation: 0 where the student points as the teacher does."""
    return 1 - ops.sum(normalise(student) * ops.stop_gradient(normalise(teacher)), axis=-1)


def pair_loss(vectors: Tensor, partners: Tensor, labels: Tensor, scale: float, margin: float = 0.0) -> Tensor:
    """Each unit vector must pick its partner from the batch's strangers. It teaches before centres settle."""
    own = scale * (ops.sum(vectors * partners, axis=-1) - margin)
    rivals = scale * ops.matmul(vectors, ops.transpose(vectors))
    rivals = ops.where(ops.equal(labels[:, None], labels[None]), -1e4, rivals)
    return ops.softplus(ops.logsumexp(rivals, axis=-1) - own)


class MarginSoftmax(keras.layers.Layer):
    """Additive-margin softmax: a vector must be nearer its person's centre than any other, by a margin."""

    variable_name = "centres"

    def __init__(self, people: int, size: int, margin: float = 0.2, scale: float = 30.0) -> None:
        super().__init__(dtype="float32")
        self.people, self.margin, self.scale = people, margin, scale
        start = keras.initializers.RandomNormal(stddev=0.05)
        self.centres = self.add_weight(shape=(people, size), initializer=start, name=self.variable_name)
        self.built = True

    def cosines(self, embeddings: Tensor) -> Tensor:
        return ops.matmul(normalise(embeddings), ops.transpose(normalise(self.centres)))

    def call(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        own = ops.one_hot(ops.cast(labels, "int32"), self.people, dtype="float32")
        logits = self.scale * (self.cosines(embeddings) - self.margin * own)
        return ops.logsumexp(logits, axis=-1) - ops.sum(own * logits, axis=-1)


class RunningMeanSoftmax(MarginSoftmax):
    """Each centre only follows its own person's vectors. `Muon` gives such a variable plain gradient steps.

    Learned centres of people who are seldom drawn are pushed to where no vector lies, and stop being rivals.
    """

    variable_name = "means"

    def cosines(self, embeddings: Tensor) -> Tensor:
        return ops.matmul(normalise(embeddings), ops.transpose(ops.stop_gradient(normalise(self.centres))))

    def call(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        own = ops.one_hot(ops.cast(labels, "int32"), self.people, dtype="float32")
        pull = cosine_distance(ops.matmul(own, self.centres), embeddings)
        return super().call(embeddings, labels) + pull - ops.stop_gradient(pull)
