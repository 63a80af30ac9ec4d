"""Training the face encoder with a margin loss, and optionally from a teacher."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
from keras import ops

from doorward.bundle import Bundle
from doorward.vision.encoder import view_of
from doorward_training import checkpoint, loop, losses
from doorward_training.face import crops, graph_inputs, networks, validation
from doorward_training.face.batches import Pairs

Tensor = Any
PAIR_SCALE = 16.0


def train(
    sources: Sequence[Path],
    out: Path,
    budget: loop.Budget,
    *,
    start: Path | None = None,
    size: str = "door",
    features: str = "lbp_planes",
    teacher: Path | None = None,
    bundle: Path | None = None,
) -> dict[str, Any]:
    """`bundle` supplies the detector that aligns the faces."""
    faces = crops.prepare(sources, view_of({"size": networks.SIDE}), Bundle.open(bundle))
    return fit(faces, out, budget, start=start, size=size, features=features, teacher=teacher)


def fit(
    faces: crops.Crops,
    out: Path,
    budget: loop.Budget,
    *,
    start: Path | None = None,
    size: str = "door",
    features: str = "lbp_planes",
    teacher: Path | None = None,
) -> dict[str, Any]:
    share = crops.validation_share(faces)
    training, unseen = crops.split(faces, share)
    pairs = Pairs(training, 256 if loop.on_gpu() else 80, morphs=teacher is not None)
    loop.begin(budget)
    network, spec = _network(start) if start else (networks.encoder(size, features), {"kind": features})
    trainer = Trainer(network, spec["kind"], pairs.people, _network(teacher) if teacher else None)
    rate = 6e-4 if start else 5e-3
    done = loop.fit(trainer, pairs, out, budget, learning_rate=rate, weight_decay=0.1, label="face")
    figures = validation.figures(network, spec["kind"], unseen)
    recipe = {
        "kind": "face",
        "input": {"kind": spec["kind"], "size": networks.SIDE},
        "sources": sorted(set(faces.corpora.tolist())),
        "size": spec.get("network", size),
        "start": start and checkpoint.read_recipe(start),
        "teacher": teacher and checkpoint.read_recipe(teacher),
        "budget": dataclasses.asdict(budget),
        "training": {**done, "batch": 2 * pairs.count, "people": pairs.people, "faces": len(training.grey)},
        "validation_share": share,
        "validation": figures,
    }
    checkpoint.save(out, network, recipe)
    return figures


def _network(folder: Path) -> tuple[keras.Model, dict[str, Any]]:
    """Built anew, so that it computes in this run's precision."""
    saved = checkpoint.load(folder)
    spec = {"kind": saved.recipe["input"]["kind"], "network": saved.recipe["size"]}
    network = networks.encoder(spec["network"], spec["kind"])
    network.set_weights(saved.model.get_weights())
    return network, spec


class Trainer(keras.Model):
    def __init__(
        self, network: keras.Model, kind: str, people: int, teacher: tuple[keras.Model, dict[str, Any]] | None
    ) -> None:
        super().__init__(dtype="float32")
        self.network, self.kind = network, kind
        self.head = losses.MarginSoftmax(people, networks.EMBEDDING, margin=0.3, scale=32)
        self.teacher: keras.Model | None = teacher[0] if teacher else None
        self.teacher_kind: str = teacher[1]["kind"] if teacher else ""
        if self.teacher is not None:
            self.teacher.trainable = False

    def call(self, batch: tuple[Tensor, Tensor, Tensor], training: bool = False) -> Tensor:
        grey, labels, genuine = ops.cast(batch[0], "float32"), *batch[1:]
        embeddings = self.network(graph_inputs.prepare(self.kind, grey), training=training)
        loss = self.head(embeddings, labels)
        if self.teacher is None:
            return loss + _pair_loss(embeddings, labels)
        wanted = self.teacher(graph_inputs.prepare(self.teacher_kind, grey), training=False)
        return 0.1 * loss * genuine + 10 * losses.cosine_distance(embeddings, wanted)


def _pair_loss(embeddings: Tensor, labels: Tensor) -> Tensor:
    """Each picture must pick out its person's other one. This teaches before the centres settle."""
    vectors = losses.normalise(embeddings)
    own = PAIR_SCALE * ops.sum(vectors * ops.flip(vectors, axis=0), axis=-1)
    others = ops.where(
        labels[:, None] == labels, -1e4, PAIR_SCALE * ops.matmul(vectors, ops.transpose(vectors))
    )
    return ops.softplus(ops.logsumexp(others, axis=-1) - own)
