"""Training the face encoder with a margin loss, and optionally from a teacher."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from doorward.media.arrays import Floats, Grey, unit
from doorward.models.bundle import Bundle
from doorward.vision.encoder import view_of
from doorward_training import checkpoint, loop, losses
from doorward_training.face import crops, graph_inputs, networks, teaching, validation
from doorward_training.face.batches import Pairs
from doorward_training.pretrained import PretrainedEncoder

Tensor = Any
PAIR_SCALE = 16.0
TARGET_WEIGHT = 10.0


def train(
    sources: Sequence[Path],
    out: Path,
    budget: loop.Budget,
    *,
    start: Path | None = None,
    size: str = "door",
    features: str = "lbp_planes",
    teacher: Path | PretrainedEncoder | None = None,
    rate: float | None = None,
    bundle: Path | None = None,
) -> dict[str, Any]:
    """`rate` is the highest learning rate. `bundle` supplies the detector that aligns the faces.

    A `teacher` that is a checkpoint runs on every batch. Any other gives one vector for each person.
    """
    faces = crops.prepare(sources, view_of({"size": networks.SIDE}), Bundle.open(bundle))
    learn = partial(fit, faces, out, budget, start=start, size=size, features=features, rate=rate)
    if isinstance(teacher, PretrainedEncoder):
        seen = crops.prepare(sources, teacher.view, Bundle.open(bundle))
        return learn(pretrained=teaching.Teacher(teacher, seen))
    return learn(teacher=teacher)


def fit(
    faces: crops.Crops,
    out: Path,
    budget: loop.Budget,
    *,
    start: Path | None = None,
    size: str = "door",
    features: str = "lbp_planes",
    teacher: Path | None = None,
    pretrained: teaching.Teacher | None = None,
    rate: float | None = None,
) -> dict[str, Any]:
    share = crops.validation_share(faces)
    training, unseen = crops.split(faces, share)
    pairs = Pairs(training, 256 if loop.on_gpu() else 80, morphs=teacher is not None)
    loop.begin(budget)
    network, spec = _network(start) if start else (networks.encoder(size, features), {"kind": features})
    trainer = Trainer(network, spec["kind"], pairs.people, _network(teacher) if teacher else None)
    if start and not (out / loop.STATE).exists():  # random centres would undo what the network knows
        trainer.head.centres.assign(_centres(network, spec["kind"], pairs.some_of_each(3)))
    if pretrained:
        trainer.targets = pretrained.centres(np.unique(training.people).tolist())
        if start:
            trainer.targets = teaching.turned_towards(trainer.targets, trainer.head.centres.numpy())
        trainer.head.centres.assign(trainer.targets)
    rate = rate or (6e-4 if start else 5e-3)
    done = loop.fit(trainer, pairs, out, budget, learning_rate=rate, weight_decay=0.1, label="face")
    figures = validation.figures(network, spec["kind"], unseen)
    recipe = {
        "kind": "face",
        "input": {"kind": spec["kind"], "size": networks.SIDE},
        "sources": sorted(set(faces.corpora.tolist())),
        "size": spec.get("network", size),
        "start": start and checkpoint.read_recipe(start),
        "teacher": pretrained.encoder.name if pretrained else teacher and checkpoint.read_recipe(teacher),
        "budget": dataclasses.asdict(budget),
        "rate": rate,
        "training": {**done, "batch": 2 * pairs.count, "people": pairs.people, "faces": len(training.grey)},
        "validation_share": share,
        "validation": figures,
    }
    checkpoint.save(out, network, recipe)
    return figures


def _centres(network: keras.Model, kind: str, grey: Grey) -> Floats:
    """From as many pictures of each person: (people, pictures, side, side)."""
    vectors = validation.vectors(network, kind, np.concatenate(grey))
    return unit(vectors.reshape(*grey.shape[:2], -1).sum(axis=1))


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
        self.targets: Floats | None = None
        """A pretrained teacher's vector for each person."""
        if self.teacher is not None:
            self.teacher.trainable = False

    def call(self, batch: tuple[Tensor, Tensor, Tensor], training: bool = False) -> Tensor:
        grey, labels, genuine = ops.cast(batch[0], "float32"), *batch[1:]
        embeddings = self.network(graph_inputs.prepare(self.kind, grey), training=training)
        loss = self.head(embeddings, labels)
        if self.targets is not None:
            loss += TARGET_WEIGHT * losses.cosine_distance(embeddings, ops.take(self.targets, labels, axis=0))
        if self.teacher is None:
            vectors = losses.normalise(embeddings)
            return loss + losses.pair_loss(vectors, ops.flip(vectors, axis=0), labels, PAIR_SCALE)
        wanted = self.teacher(graph_inputs.prepare(self.teacher_kind, grey), training=False)
        return 0.1 * loss * genuine + 10 * losses.cosine_distance(embeddings, wanted)
