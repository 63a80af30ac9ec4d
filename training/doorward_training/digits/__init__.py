"""The digit network, which is also the voice-activity detector."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.models.bundle import Bundle
from doorward_training import checkpoint, loop
from doorward_training.digits import batches, trainer, validation
from doorward_training.digits.network import FRAMES, network
from doorward_training.digits.transcripts import transcribe
from doorward_training.heldout import HeldOut
from doorward_training.sound.channel import Channels
from doorward_training.sound.recordings import Recording, load
from doorward_training.sound.split import is_training, is_validation
from doorward_training.voice import bank_of


def train(sources: list[Path], out: Path, budget: loop.Budget, **options: Any) -> dict[str, Any]:
    return train_on(load(sources), out, budget, **options)


def train_on(
    recordings: Sequence[Recording],
    out: Path,
    budget: loop.Budget,
    *,
    start: Path | None = None,
    voice: Path | None = None,
    batch: int | None = None,
) -> dict[str, Any]:
    """The bank is that of the `voice` checkpoint, else of `start`, else of the shipped bundle."""
    loop.begin(budget)
    earlier = checkpoint.load(start) if start else None
    if earlier and "digits_bank" not in earlier.arrays:
        raise InputError(f"{start} is not a checkpoint of the digit network")
    if voice:
        bank = bank_of(voice)
    else:
        bank = earlier.arrays["digits_bank"] if earlier else Bundle.open().array("digits_bank")
    items, channels = transcribe(recordings), Channels([item for item in recordings if is_training(item)])
    strings = batches.Strings([item for item in items if is_training(item.recording)], channels, bank)
    long, short = (network(bank.shape[1] // 2, frames) for frames in (batches.FRAMES, FRAMES))
    if earlier:
        long.set_weights(earlier.model.get_weights())
    rows = batch or (150 if loop.on_gpu() else 30)
    lessons = trainer.Trainer(long, rows)
    figures: dict[str, Any] = loop.fit(
        lessons, partial(strings.batch, rows), out, budget, learning_rate=4e-3, label="digits"
    )
    short.set_weights(long.get_weights())
    recipe = {
        "kind": "digits",
        "input": {"kind": "sinc_energy", "frames": FRAMES},
        "sources": sorted({item.corpus for item in recordings}),
        "options": {"seed": budget.seed, "batch": rows},
        "figures": figures,
        "start": earlier and earlier.recipe,
    }
    checkpoint.save(out, short, recipe, {"digits_bank": bank})  # validation must not be able to lose the run
    unseen = validation.held_out_of(
        items, Channels([item for item in recordings if is_validation(item)]), bank, FRAMES
    )
    errors, corpora = unseen.measure(checkpoint.as_run(short)), np.array(unseen.corpora)
    figures |= {
        f"rejected {name}": round(float(errors[corpora == name].mean()), 4) for name in np.unique(corpora)
    }
    checkpoint.save(out, short, recipe, {"digits_bank": bank})
    return figures


def held_out(folder: Path, sources: list[Path]) -> HeldOut:
    recordings, frames = load(sources), checkpoint.read_recipe(folder)["input"]["frames"]
    bank = np.load(folder / "digits_bank.npy")
    channels = Channels([item for item in recordings if is_validation(item)])
    return validation.held_out_of(transcribe(recordings), channels, bank, frames)
