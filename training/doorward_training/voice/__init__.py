"""The speaker encoder: a learned sinc bank, and a network on its log energy."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from doorward.arrays import Floats
from doorward.errors import InputError
from doorward_training import checkpoint, loop, sinc
from doorward_training.heldout import HeldOut
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import Recording, load
from doorward_training.voice import networks, recipes, validation, whitening

ABLATIONS = ("learned-bank", "augmentation", "centring")
BANK = "voice_bank.npy"
INPUT = {"kind": "sinc_energy", "frames": networks.FRAMES}


def train(sources: list[Path], out: Path, budget: loop.Budget, **options: Any) -> dict[str, Any]:
    return train_on(load(sources), out, budget, **options)


def bank_of(folder: Path) -> Floats:
    if not (folder / BANK).exists():
        raise InputError(f"{folder} is not a voice checkpoint with a sinc bank")
    return np.load(folder / BANK)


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
    filters = bank_of(given) if (given := bank or start) else None
    if without == "learned-bank":
        filters = sinc.SincEnergy(networks.BANDS).frozen()
    training, unseen = validation.split(recordings)
    earlier, full = checkpoint.load(start) if start else None, full or teacher
    run = recipes.Run(
        training, Noise(recordings), out, budget, filters, earlier and earlier.model, without, batch
    )
    trained = recipes.from_samples(run, teacher) if full else recipes.from_spectra(run)
    whitening.whiten(trained.network, validation.training_windows(training, trained.bank))
    figures = dict(trained.figures)
    recipe = {
        "kind": "voice",
        "input": INPUT,
        "sources": sorted({recording.corpus for recording in recordings}),
        "speakers": trained.speakers,
        "budget": asdict(budget),
        "options": {"batch": trained.rows, "full": full, "teacher": teacher, "without": without},
        "figures": figures,
        "start": earlier and earlier.recipe,
        "bank": bank and checkpoint.read_recipe(bank),
    }
    save = partial(checkpoint.save, out, trained.network, recipe, {"voice_bank": trained.bank})
    save()  # validation must not be able to lose the run
    clips = validation.validation_clips(unseen)
    for whose, network in (("", trained.network), ("teacher's ", trained.teacher)):
        if network is not None:
            rates = validation.error_rates(checkpoint.as_run(network), INPUT, trained.bank, clips)
            figures |= {whose + name: rate for name, rate in rates.items()}
    save()
    return figures


def held_out(folder: Path, sources: list[Path]) -> HeldOut:
    return validation.held_out_of(load(sources), checkpoint.read_recipe(folder)["input"], folder)
