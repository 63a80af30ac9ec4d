"""The neural systems: what each sees and hears, how it is trained, and how it scores a probe."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import keras
import numpy as np
from tqdm import tqdm

from doorward.arrays import Floats, Grey, unit
from doorward.speech.sinc import RATE
from doorward.vision.inputs import lbp_codes, standardised
from doorward_training.papers import networks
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
    hop: int = 0
    """With a hop, a probe is its whole utterance, in windows this far apart."""
    above: keras.Model | None = None
    """Layers between the vector and the softmax."""
    optimizer: Callable[[float], keras.Optimizer] = keras.optimizers.Adam


def design(name: str, narrow: int) -> Design:
    if name == "resnet":
        return Design(networks.resnet(narrow), lambda face, _: (standardised(face),))
    if name == "sincnet":
        rmsprop = partial(keras.optimizers.RMSprop, rho=0.95)
        network = networks.sincnet(SINCNET_WINDOW, narrow)
        return Design(network, lambda _, voice: (voice,), False, SINCNET_WINDOW, RATE // 10, None, rmsprop)
    if name == "xvectors":
        network, above = networks.xvector(XVECTOR_FRAMES, XVECTOR_BANDS, narrow)
        return Design(network, lambda _, voice: (_energies(voice),), False, RATE, RATE // 2, above)
    network = networks.bnet(name.removeprefix("bnet-"), narrow)
    return Design(network, lambda face, voice: (lbp_codes(face), voice), window=WINDOW)


def _energies(samples: Floats) -> Floats:
    energies = log_mel(samples, XVECTOR_BANDS, 400, 160)
    return energies - energies.mean(axis=0)


class Neural:
    """Identifies by softmax, and verifies by the cosine to the mean of ten vectors."""

    def __init__(self, name: str, data: Data, split: Split, plan: Plan) -> None:
        keras.utils.set_random_seed(plan.seed)
        self.name, self.data, self.split, self.plan = name, data, split, plan
        self.design = design(name, plan.narrow)
        inputs = [keras.Input(each.shape[1:]) for each in self.design.encoder.inputs]
        vector = self.design.encoder(_unwrapped(inputs))
        top = self.design.above(vector) if self.design.above else vector
        logits = keras.layers.Dense(split.users)(top)
        self.classifier = keras.Model(_unwrapped(inputs), logits)
        self._both = keras.Model(_unwrapped(inputs), [vector, keras.ops.softmax(logits)])
        self._templates: Floats = np.zeros((split.users, vector.shape[-1]), np.float32)

    def fit(self, minutes: float | None = None) -> dict[str, Any]:
        """Keeps the weights of the epoch that is most accurate on the validation pairs, as the paper does."""
        plan, rng = self.plan, np.random.default_rng([self.plan.seed, 5])
        checked, owners = self._batch(VALIDATION, plan.validation_pairs, rng)
        best = _Best(
            lambda: float(np.mean(self._both.predict_on_batch(checked)[1].argmax(axis=1) == owners)),
            time.monotonic() + 60 * minutes if minutes else np.inf,
            tqdm(total=plan.epochs, desc=self.name, unit="epoch", disable=None),
        )

        def batches() -> Iterator[tuple[Any, Any]]:
            while True:
                yield self._batch(TRAIN, plan.batch, rng)

        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        self.classifier.compile(self.design.optimizer(LEARNING_RATE), loss)
        self.classifier.fit(
            batches(),
            epochs=plan.epochs,
            steps_per_epoch=plan.batches,
            callbacks=[best],
            verbose=0,
            shuffle=False,
        )
        best.progress.close()
        self.classifier.set_weights(best.weights)
        vectors = self._outputs(self.split.templates(plan.seed), training=True)[0]
        self._templates = unit(vectors.reshape(self.split.users, TEMPLATE_PAIRS, -1).mean(axis=1))
        facts = {
            "weights": self.classifier.count_params(),
            "epochs": len(best.history),
            "kept_epoch": best.epoch + 1,
            "validation_accuracy": best.history,
        }
        if self.name == "bnet-weighted":
            facts["p"] = float(self.design.encoder.get_layer("bimodal").get_layer("fusion").get_weights()[0])
        return facts

    def score(self, probes: Sequence[Probe]) -> Scored:
        vectors, chances = self._outputs(probes)
        return Scored(unit(vectors) @ self._templates.T, chances.argmax(axis=1))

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
        if whole and design.hop:
            positions = np.linspace(
                0, 1, 1 + max(0, -((design.window - len(samples)) // design.hop))
            ).tolist()
        return [design.inputs(face, window_at(samples, position, design.window)) for position in positions]

    def _outputs(self, probes: Sequence[Probe], training: bool = False) -> tuple[Floats, Floats]:
        """Each probe's vector and class probabilities, as means over its windows."""
        rows = ((n, row) for n, probe in enumerate(probes) for row in self._inputs(probe, training, True))
        vectors = np.zeros((len(probes), self._templates.shape[1]), np.float32)
        chances, counts = np.zeros((len(probes), self.split.users), np.float32), np.zeros((len(probes), 1))
        while chunk := list(islice(rows, CHUNK)):
            owners = [n for n, _ in chunk]
            # Each new shape is compiled again, so a long list's last chunk is filled up.
            padding = chunk[:1] * (CHUNK - len(chunk)) if counts.any() else []
            outputs = self._both.predict_on_batch(_stacked([row for _, row in chunk + padding]))
            for total, output in zip((vectors, chances), outputs, strict=True):
                np.add.at(total, owners, output[: len(chunk)])
            np.add.at(counts, owners, 1)
        return vectors / counts, chances / counts


class _Best(keras.callbacks.Callback):
    """Remembers the most accurate epoch's weights, the later of equals, and stops at the deadline."""

    def __init__(self, accuracy: Callable[[], float], deadline: float, progress: Any) -> None:
        super().__init__()
        self.accuracy, self.deadline, self.progress = accuracy, deadline, progress
        self.history: list[float] = []
        self.epoch, self.weights = 0, None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.history.append(self.accuracy())
        if self.history[-1] == max(self.history):
            self.epoch, self.weights = epoch, self.model.get_weights()
        self.progress.set_postfix(validation=f"{self.history[-1]:.1%}", refresh=False)
        self.progress.update()
        self.model.stop_training = time.monotonic() > self.deadline


def _stacked(rows: Sequence[Inputs]) -> Any:
    return _unwrapped([np.stack(column) for column in zip(*rows, strict=True)])


def _unwrapped(inputs: list[Any]) -> Any:
    """Keras wants a lone input bare."""
    return tuple(inputs) if len(inputs) > 1 else inputs[0]
