"""What training the detector and the landmarks network have in common."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from doorward.media.arrays import Floats, Grey, NetworkFunction
from doorward.vision.inputs import standardised
from doorward_training import cache, checkpoint, imaging, loop, photos
from doorward_training.heldout import HeldOut
from doorward_training.photos import Photos

Tensor = Any
VALIDATION_SAMPLES = 1500


@dataclass(frozen=True)
class FinderStage:
    kind: str
    network: Callable[[], keras.Model]
    example: Callable[[Photos, np.random.Generator], tuple[Grey, Floats]]
    loss: Callable[[Tensor, Tensor], Tensor]
    """Of the network's output and the example's target."""
    error: Callable[[NetworkFunction, Photos, np.random.Generator], float]
    """On one random validation picture, from 0 to 1."""
    batch: int

    def train(
        self,
        sources: Sequence[Path],
        out: Path,
        budget: loop.Budget,
        *,
        start: Path | None = None,
        backgrounds: Sequence[Path] = (),
        teacher: Path | None = None,
    ) -> dict[str, Any]:
        data = photos.prepare(sources, backgrounds, teacher)
        return self.fit(data, out, budget, start, [source.stem for source in (*sources, *backgrounds)])

    def fit(
        self, data: cache.Arrays, out: Path, budget: loop.Budget, start: Path | None, names: Sequence[str]
    ) -> dict[str, Any]:
        training, validation = photos.split(data)
        loop.begin(budget)
        network = self.network()
        if start:
            network.set_weights(checkpoint.load(start).model.get_weights())
        size = self.batch

        def batch(rng: np.random.Generator) -> tuple[Any, ...]:
            pictures, targets = zip(*(self.example(training, rng) for _ in range(size)), strict=True)
            return np.stack([standardised(imaging.degrade(grey, rng)) for grey in pictures]), np.stack(
                targets
            )

        done = loop.fit(Trainer(network, self.loss), batch, out, budget, learning_rate=6e-3, label=self.kind)
        errors = self._errors(checkpoint.as_run(checkpoint.in_float32(network)), validation)
        figures = {"samples": len(errors), "error_percent": round(100 * float(errors.mean()), 2)}
        recipe = {
            "kind": self.kind,
            "input": {"kind": "grey", "size": network.input_shape[1]},
            "sources": list(names),
            "labels": "model-labelled, by BlazeFace and face mesh",
            "budget": dataclasses.asdict(budget),
            "training": {**done, "batch": size, "faces": len(training.portraits)},
            "validation": figures,
        }
        checkpoint.save(out, network, recipe)
        return figures

    def held_out(self, folder: Path, sources: Sequence[Path]) -> HeldOut:
        """`sources` are the faces, then the backgrounds, as they were prepared for training."""
        training, validation = photos.split(photos.prepare(sources[:-1], sources[-1:], None))
        rng = np.random.default_rng(0)
        inputs = [standardised(self.example(training, rng)[0]) for _ in range(200)]
        people = validation.people[:VALIDATION_SAMPLES]
        blank = [""] * len(people)
        return HeldOut(inputs, people, blank, blank, lambda run: self._errors(run, validation))

    def _errors(self, run: NetworkFunction, validation: Photos) -> Floats:
        errors = []
        for n in range(min(len(validation.people), VALIDATION_SAMPLES)):
            one = dataclasses.replace(
                validation,
                portraits=validation.portraits[n : n + 1],
                landmarks=validation.landmarks[n : n + 1],
            )
            errors.append(self.error(run, one, np.random.default_rng(n)))
        return np.array(errors)


def focal(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy that dwells on the mistakes."""
    wrong = logits * (1 - 2 * truth)
    return ops.softplus(wrong) * (0.2 + ops.sigmoid(wrong))


class Trainer(keras.Model):
    def __init__(self, network: keras.Model, loss: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__(dtype="float32")
        self.network, self.sample_loss = network, loss

    def call(self, batch: tuple[Tensor, Tensor], training: bool = False) -> Tensor:
        grey, target = batch
        output = self.network(grey, training=training)
        return self.sample_loss(ops.cast(output, "float32"), target)
