"""The two ways to train the speaker network: from band power on a CPU, and from samples on a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras

from doorward.arrays import Floats
from doorward_training import checkpoint, loop, sinc
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import Recording
from doorward_training.voice import light, networks
from doorward_training.voice.batches import Crops, Pairs
from doorward_training.voice.spectra import WARPS, Spectra
from doorward_training.voice.trainer import SAMPLES, Trainer

_fit = partial(loop.fit, weight_decay=0.1, label="voice")


@dataclass(frozen=True, eq=False)
class Run:
    recordings: Sequence[Recording]
    noise: Noise
    out: Path
    budget: loop.Budget
    bank: Floats | None
    """Without one, one is learned."""
    start: keras.Model | None
    without: str | None
    rows: int | None

    @property
    def centred(self) -> bool:
        return self.without != "centring"

    @property
    def augmented(self) -> bool:
        return self.without != "augmentation"

    def learner(self, fresh: keras.Model) -> keras.Model:
        """`fresh`, with the weights of `start`. A start of another design trains as it was saved."""
        if self.start is not None:
            if [w.shape for w in fresh.weights] != [w.shape for w in self.start.weights]:
                return self.start
            fresh.set_weights(self.start.get_weights())
        return fresh


@dataclass(frozen=True, eq=False)
class Trained:
    """The networks compute in float32."""

    network: keras.Model
    bank: Floats
    speakers: int
    rows: int
    figures: dict[str, float]
    teacher: keras.Model | None = None


def from_spectra(run: Run) -> Trained:
    rows, bank, budget = run.rows or light.ROWS, run.bank, run.budget
    network = learner = run.learner(networks.light(run.centred, light.FRAMES))
    if bank is None:
        pairs = Pairs(run.recordings, run.noise, light.SAMPLES)
        first, part = light.BankTrainer(learner, pairs.speakers), budget.share(light.BANK_SHARE)
        _fit(first, partial(pairs.batch, rows), run.out / "bank", part, learning_rate=5e-3, label="sinc bank")
        bank, budget = first.bank.frozen(), budget.share(1 - light.BANK_SHARE)
    banks = [sinc.warped(bank, factor) for factor in WARPS]
    data = Spectra(run.recordings, run.noise, banks, learner.input_shape[1], run.augmented)
    trainer = light.LightTrainer(learner, data.classes)
    figures = _fit(trainer, partial(data.batch, rows), run.out, budget, learning_rate=5e-3)
    if learner is not run.start:
        network = networks.light(run.centred)
        network.set_weights(learner.get_weights())
    return Trained(checkpoint.in_float32(network), bank, data.speakers, rows, figures)


def from_samples(run: Run, taught: bool) -> Trained:
    data, rows = Crops(run.recordings, run.noise, SAMPLES), run.rows or (400 if loop.on_gpu() else 40)
    student, teacher = run.learner(networks.student(run.centred)), networks.teacher() if taught else None
    trainer = Trainer(student, teacher, run.bank, data.classes, rows, run.budget.seed, run.augmented)
    figures = _fit(trainer, partial(data.batch, rows), run.out, run.budget, learning_rate=3e-3)
    network, teacher = checkpoint.in_float32(student), teacher and checkpoint.in_float32(teacher)
    return Trained(network, trainer.bank.frozen(), data.speakers, rows, figures, teacher)
