"""The speaker encoder: a learned sinc bank, and a network on its log energy."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import keras

from doorward.arrays import Floats
from doorward.errors import InputError
from doorward_training import checkpoint, loop, sinc
from doorward_training.heldout import HeldOut
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import Recording, load
from doorward_training.voice import light, networks, validation, whitening
from doorward_training.voice.batches import Crops
from doorward_training.voice.spectra import WARPS, Spectra
from doorward_training.voice.trainer import SAMPLES, Trainer

ABLATIONS = ("learned-bank", "augmentation", "centring")
INPUT = {"kind": "sinc_energy", "frames": networks.FRAMES}


def train(sources: list[Path], out: Path, budget: loop.Budget, **options: Any) -> dict[str, Any]:
    return train_on(load(sources), out, budget, **options)


def bank_of(folder: Path) -> Floats:
    if (bank := checkpoint.load(folder).arrays.get("voice_bank")) is None:
        raise InputError(f"{folder} is not a voice checkpoint with a sinc bank")
    return bank


def train_on(
    recordings: Sequence[Recording],
    out: Path,
    budget: loop.Budget,
    *,
    start: Path | None = None,
    bank: Path | None = None,
    full: bool = False,
    teacher: bool = False,
    without: str | None = None,
    batch: int | None = None,
) -> dict[str, Any]:
    """The `full` recipe trains a larger network, from samples throughout.

    The bank is that of the checkpoint `bank`, else of `start`, else it is learned.
    A `teacher` implies `full`. `without` is one of `ABLATIONS`.
    `batch` is a multiple of 16, or if `full` of 10.
    """
    if without not in (None, *ABLATIONS):
        raise InputError(f"can't train without {without}: choose from {', '.join(ABLATIONS)}")
    loop.begin(budget)
    full, centred, augment = full or teacher, without != "centring", without != "augmentation"
    given = bank or start
    filters = bank_of(given) if given else None
    if without == "learned-bank":
        filters = sinc.SincEnergy(networks.BANDS).frozen()
    training, unseen = validation.split(recordings)
    noise, large = Noise(recordings), networks.teacher() if teacher else None
    data: Crops | Spectra
    stage = budget
    if full:
        data, rows = Crops(training, noise, SAMPLES), batch or (400 if loop.on_gpu() else 40)
        learner = model = networks.student(centred)
        trainer = Trainer(model, large, filters, data.classes, rows, budget.seed, augment)
    else:
        rows = batch or light.ROWS
        learner, model = networks.light(centred, light.FRAMES), networks.light(centred)
        if filters is None:
            first, stage = light.BankTrainer(learner, training, noise), budget.share(1 - light.BANK_SHARE)
            lessons, part = partial(first.batch, rows), budget.share(light.BANK_SHARE)
            loop.fit(first, lessons, out / "bank", part, learning_rate=5e-3, label="sinc bank")
            filters = first.bank.frozen()
        banks = [sinc.warped(filters, factor) for factor in WARPS]
        data = Spectra(training, noise, banks, light.FRAMES, augment)
        trainer = light.LightTrainer(learner, data.classes)
    if start:
        _resume(learner, start)
    rate = 3e-3 if full else 5e-3
    figures: dict[str, Any] = loop.fit(
        trainer, partial(data.batch, rows), out, stage, learning_rate=rate, weight_decay=0.1, label="voice"
    )
    model.set_weights(learner.get_weights())
    model = checkpoint.in_float32(model)
    filters = trainer.bank.frozen() if filters is None else filters
    whitening.whiten(model, validation.training_windows(training, filters))
    recipe = {
        "kind": "voice",
        "input": INPUT,
        "sources": sorted({recording.corpus for recording in recordings}),
        "speakers": data.speakers,
        "budget": asdict(budget),
        "options": {"batch": rows, "full": full, "teacher": teacher, "without": without},
        "figures": figures,
        "start": start and checkpoint.read_recipe(start),
        "bank": bank and checkpoint.read_recipe(bank),
    }
    checkpoint.save(out, model, recipe, {"voice_bank": filters})  # validation must not lose the run
    clips = validation.validation_clips(unseen)
    for whose, network in (("", model), ("teacher's ", large)):
        if network is not None:
            rates = validation.error_rates(
                checkpoint.as_run(checkpoint.in_float32(network)), INPUT, filters, clips
            )
            figures |= {whose + name: rate for name, rate in rates.items()}
    checkpoint.save(out, model, recipe, {"voice_bank": filters})
    return figures


def _resume(network: keras.Model, start: Path) -> None:
    try:
        network.set_weights(checkpoint.load(start).model.get_weights())
    except ValueError as error:
        raise InputError(
            f"{start} holds another network: a checkpoint made with --full needs it again"
        ) from error


def held_out(folder: Path, sources: list[Path]) -> HeldOut:
    return validation.held_out_of(load(sources), checkpoint.read_recipe(folder)["input"], folder)
