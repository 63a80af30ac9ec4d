"""The neural systems: what each sees and hears, how it is trained, and how it scores a probe."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import keras
import numpy as np
from scipy.special import softmax

from doorward.media.arrays import Floats, Grey, unit
from doorward.speech.sinc import RATE
from doorward.vision.inputs import lbp_codes, standardised
from doorward_training.papers import epochs, networks
from doorward_training.papers.cepstra import log_mel
from doorward_training.papers.data import WINDOW, Data, window_at
from doorward_training.papers.protocol import TEMPLATE_PAIRS, TRAIN, VALIDATION, Plan, Probe, Scored, Split

LEARNING_RATE = 0.001
CHUNK = 128
SINCNET_WINDOW = RATE // 5
XVECTOR_FRAMES, XVECTOR_BANDS = 98, 24
"""One second."""

Inputs = tuple[Floats, ...]


@dataclass(frozen=True)
class Design:
    encoder: keras.Model
    inputs: Callable[[Grey, Floats], Inputs]
    """From a face and a window of speech. A system is not given the trait that it does not use."""
    sees: bool = True
    window: int = 0
    whole: bool = False
    """A probe is its whole utterance, in windows that cover it."""
    above: keras.Model | None = None
    """Layers between the vector and the softmax."""
    optimizer: Callable[[float], keras.Optimizer] = keras.optimizers.Adam
    longer: int = 1
    """Times BNet's batches in an epoch. The voice baselines have barely begun to learn on its schedule."""


def design(name: str, narrow: int) -> Design:
    if name == "resnet":
        return Design(networks.resnet(narrow), lambda face, _: (standardised(face),))
    if name == "sincnet":
        rmsprop = partial(keras.optimizers.RMSprop, rho=0.95)
        network = networks.sincnet(SINCNET_WINDOW, narrow)
        return Design(network, lambda _, voice: (voice,), False, SINCNET_WINDOW, True, None, rmsprop, 4)
    if name == "xvectors":
        network, above = networks.xvector(XVECTOR_FRAMES, XVECTOR_BANDS, narrow)
        return Design(network, lambda _, voice: (_energies(voice),), False, RATE, True, above, longer=2)
    network = networks.bnet(name.removeprefix("bnet-"), narrow)
    return Design(network, lambda face, voice: (lbp_codes(face), voice), window=WINDOW)


def _energies(samples: Floats) -> Floats:
    energies = log_mel(samples, XVECTOR_BANDS, 400, 160)
    return energies - energies.mean(axis=0)


class Neural:
    """Identifies by softmax, and verifies by the cosine to the mean of ten vectors."""

    def __init__(self, name: str, data: Data, split: Split, plan: Plan, state: Path | None = None) -> None:
        keras.utils.set_random_seed(plan.seed)
        self.name, self.data, self.split, self.plan, self.state = name, data, split, plan, state
        self.design = design(name, plan.narrow)
        inputs = [keras.Input(each.shape[1:]) for each in self.design.encoder.inputs]
        vector = self.design.encoder(_unwrapped(inputs))
        top = self.design.above(vector) if self.design.above else vector
        logits = keras.layers.Dense(split.users)(top)
        self.classifier = keras.Model(_unwrapped(inputs), logits, name=name)
        self._both = keras.Model(_unwrapped(inputs), [vector, keras.ops.softmax(logits)])
        self._templates: Floats = np.zeros((split.users, vector.shape[-1]), np.float32)

    def fit(self, minutes: float | None = None, *, each_branch: bool = False) -> dict[str, Any]:
        """Keeps the weights of the epoch that is most accurate on the validation pairs, as the paper does.

        With `each_branch`, a BNet's branches must also name the person alone.
        """
        plan, rng = self.plan, np.random.default_rng([self.plan.seed, 5])
        checked, owners = self._batch(VALIDATION, plan.validation_pairs, rng)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model = self._with_branch_heads() if each_branch else self.classifier
        model.compile(self.design.optimizer(LEARNING_RATE), [loss] * len(model.outputs))

        def batch(step: int) -> tuple[Any, Any]:
            inputs, people = self._batch(TRAIN, plan.batch, np.random.default_rng([plan.seed, 6, step]))
            return inputs, _unwrapped([people] * len(model.outputs))

        best = epochs.fit(
            model,
            batch,
            lambda: float(np.mean(self._both.predict_on_batch(checked)[1].argmax(axis=1) == owners)),
            replace(plan, batches=plan.batches * self.design.longer),
            minutes,
            self.state,
        )
        vectors = self._outputs(self.split.templates(plan.seed), training=True)[0]
        self._templates = unit(vectors.reshape(self.split.users, TEMPLATE_PAIRS, -1).mean(axis=1))
        facts = {
            "weights": self.classifier.count_params(),
            "epochs": len(best.history),
            "kept_epoch": best.epoch,
            "validation_accuracy": best.history,
        }
        if self.name == "bnet-weighted":
            facts["p"] = float(self.design.encoder.get_layer("bimodal").get_layer("fusion").get_weights()[0])
        return facts

    def score(self, probes: Sequence[Probe]) -> Scored:
        vectors, chances = self._outputs(probes)
        return Scored(unit(vectors) @ self._templates.T, chances.argmax(axis=1))

    def _with_branch_heads(self) -> keras.Model:
        part, inputs = self.design.encoder.get_layer, self.classifier.input
        vectors = [part(name)(each) for name, each in zip(("face", "voice"), inputs, strict=True)]
        alone = [keras.layers.Dense(self.split.users)(vector) for vector in vectors]
        together = self.classifier.layers[-1](part("bimodal")(vectors))
        return keras.Model(inputs, (together, *alone), name=self.name)

    def _batch(self, part: int, size: int, rng: np.random.Generator) -> tuple[Any, Any]:
        people = rng.integers(self.split.users, size=size)
        pairs = self.split.augmented(people, part, rng)
        return _stacked([self._inputs(pair, training=True, whole=False)[0] for pair in pairs]), people

    def _inputs(self, probe: Probe, training: bool, whole: bool) -> list[Inputs]:
        """The network's inputs for each window of the probe."""
        design, absent = self.design, np.zeros(0, np.float32)
        face: Any = self.data.face(probe.face) if design.sees else absent
        if not design.window:
            return [design.inputs(face, absent)]
        samples, positions = self.data.voice(probe.voice, training), [probe.position]
        if whole and design.whole:
            positions = np.linspace(0, 1, math.ceil(len(samples) / design.window)).tolist()
        return [design.inputs(face, window_at(samples, position, design.window)) for position in positions]

    def _outputs(self, probes: Sequence[Probe], training: bool = False) -> list[Floats]:
        """Each probe's vector and class probabilities."""
        if not (self.design.sees and self.design.window):
            return _means(self._both, [partial(self._inputs, probe, training, True) for probe in probes])

        # The cells cross the same faces with the same voices, so each branch takes each of its inputs once.
        def branch(name: str, keys: list[Any], prepare: Callable[[Any], Floats]) -> Floats:
            rows = {key: row for row, key in enumerate(dict.fromkeys(keys))}
            windows: list[Any] = [partial(lambda key: [(prepare(key),)], key) for key in rows]
            return _means(self.design.encoder.get_layer(name), windows)[0][[rows[key] for key in keys]]

        faces = branch("face", [probe.face for probe in probes], lambda take: lbp_codes(self.data.face(take)))
        voices = branch(
            "voice",
            [(probe.voice, probe.position) for probe in probes],
            lambda key: window_at(self.data.voice(key[0], training), key[1], WINDOW),
        )
        vectors = self.design.encoder.get_layer("bimodal").predict_on_batch([faces, voices])
        kernel, bias = self.classifier.layers[-1].get_weights()
        return [vectors, softmax(vectors @ kernel + bias, axis=1)]


def _means(model: keras.Model, probes: Sequence[Callable[[], list[Inputs]]]) -> list[Floats]:
    """Each of the model's outputs, for each probe, as the mean over the windows that the probe gives."""
    rows = ((n, row) for n, windows in enumerate(probes) for row in windows())
    totals = [np.zeros((len(probes), output.shape[-1]), np.float32) for output in model.outputs]
    counts = np.zeros((len(probes), 1), np.float32)
    while chunk := list(islice(rows, CHUNK)):
        owners = [n for n, _ in chunk]
        # Each new shape is compiled again, so a long list's last chunk is filled up.
        padding = chunk[:1] * (CHUNK - len(chunk)) if counts.any() else []
        outputs = model.predict_on_batch(_stacked([row for _, row in chunk + padding]))
        for total, output in zip(totals, keras.tree.flatten(outputs), strict=True):
            np.add.at(total, owners, output[: len(chunk)])
        np.add.at(counts, owners, 1)
    return [total / counts for total in totals]


def _stacked(rows: Sequence[Inputs]) -> Any:
    return _unwrapped([np.stack(column) for column in zip(*rows, strict=True)])


def _unwrapped(inputs: list[Any]) -> Any:
    """Keras wants a lone input bare."""
    return tuple(inputs) if len(inputs) > 1 else inputs[0]
