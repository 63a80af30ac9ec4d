"""The speaker encoder: a learned sinc bank, and a network on its log energy."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from doorward.errors import InputError
from doorward_training import checkpoint, loop
from doorward_training.heldout import HeldOut
from doorward_training.sinc import SincEnergy
from doorward_training.sound.noise import Noise
from doorward_training.sound.recordings import Recording, load
from doorward_training.voice import networks, validation
from doorward_training.voice.batches import Crops
from doorward_training.voice.trainer import SAMPLES, Trainer

ABLATIONS = ("learned-bank", "augmentation", "band-means")


def train(sources: list[Path], out: Path, budget: loop.Budget, **options: Any) -> dict[str, Any]:
    return train_on(load(sources), out, budget, **options)


def train_on(
    recordings: Sequence[Recording],
    out: Path,
    budget: loop.Budget,
    *,
    start: Path | None = None,
    teacher: bool = False,
    without: str | None = None,
    batch: int | None = None,
) -> dict[str, Any]:
    """`start` gives the first weights and the bank, which then stays as it is, for the digit model's sake.

    `teacher` needs a GPU. `without` is one of `ABLATIONS`. `batch` is a multiple of 5.
    """
    if without not in (None, *ABLATIONS):
        raise InputError(f"can't train without {without}: choose from {', '.join(ABLATIONS)}")
    loop.begin(budget)
    training, unseen = validation.split(recordings)
    crops, rows = Crops(training, Noise(recordings), SAMPLES), batch or (400 if loop.on_gpu() else 40)
    student = networks.student(band_means=without != "band-means")
    bank = SincEnergy(networks.BANDS).frozen() if without == "learned-bank" else None
    recipe: dict[str, Any] = {"kind": "voice", "input": {"kind": "sinc_energy", "frames": networks.FRAMES}}
    if start:
        earlier = checkpoint.load(start)
        if earlier.recipe.get("input") != recipe["input"]:
            raise InputError(f"{start} is not a checkpoint of this voice network")
        student.set_weights(earlier.model.get_weights())
        bank, recipe["start"] = earlier.arrays["voice_bank"], earlier.recipe
    large = networks.teacher() if teacher else None
    trainer = Trainer(student, large, bank, crops.classes, rows, budget.seed, without != "augmentation")
    figures: dict[str, Any] = loop.fit(
        trainer, partial(crops.batch, rows), out, budget, learning_rate=3e-3, weight_decay=0.1, label="voice"
    )
    bank = trainer.bank.frozen()
    recipe |= {
        "sources": sorted({recording.corpus for recording in recordings}),
        "speakers": crops.speakers,
        "options": {"seed": budget.seed, "batch": rows, "teacher": teacher, "without": without},
        "figures": figures,
    }
    checkpoint.save(out, student, recipe, {"voice_bank": bank})  # validation must not be able to lose the run
    clips = validation.validation_clips(unseen)
    figures |= validation.error_rates(checkpoint.as_run(student), recipe["input"], bank, clips)
    if large:
        rates = validation.error_rates(checkpoint.as_run(large), recipe["input"], bank, clips)
        figures |= {f"teacher's {name}": rate for name, rate in rates.items()}
    checkpoint.save(out, student, recipe, {"voice_bank": bank})
    return figures


def held_out(folder: Path, sources: list[Path]) -> HeldOut:
    return validation.held_out_of(load(sources), checkpoint.read_recipe(folder)["input"], folder)
