"""The speaker encoder: a learned sinc bank, and a network on its log energy."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from doorward.errors import InputError
from doorward.media.arrays import Floats
from doorward.media.sound import RATE
from doorward_training import checkpoint, loop, sinc
from doorward_training.heldout import HeldOut
from doorward_training.pretrained import PretrainedEncoder
from doorward_training.sound.channel import Channels
from doorward_training.sound.recordings import Pcm, Recording, load, to_floats
from doorward_training.sound.split import is_training
from doorward_training.voice import conditions, networks, recipe, validation
from doorward_training.voice.batches import Speakers
from doorward_training.voice.clips import clips, split

ABLATIONS = ("learned-bank", "augmentation", "centring")
BANK = "voice_bank.npy"
INPUT = {"kind": "sinc_energy", "frames": networks.FRAMES, "conditions": len(conditions.NAMES)}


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
    teacher: Path | PretrainedEncoder | None = None,
    without: str | None = None,
    batch: int = recipe.ROWS,
) -> dict[str, Any]:
    """The bank is that of the checkpoint `bank`, else of `start`, else it is learned.

    `without` is one of `ABLATIONS`. `batch` is a multiple of 16.
    """
    if without not in (None, *ABLATIONS):
        raise InputError(f"can't train without {without}: choose from {', '.join(ABLATIONS)}")
    loop.begin(budget)
    filters = bank_of(given) if (given := bank or start) else None
    if without == "learned-bank":
        filters = sinc.SincEnergy(networks.BANDS).frozen()
    training, unseen = split(recordings)
    speakers, channels = Speakers(training), Channels([item for item in recordings if is_training(item)])
    earlier = checkpoint.load(start) if start else None
    targets = _targets(teacher, speakers) if teacher else None
    run = recipe.Run(
        speakers, channels, out, budget, filters, earlier and earlier.model, targets, without, batch
    )
    network, filters, figures = recipe.fit(run)
    record = {
        "kind": "voice",
        "input": INPUT,
        "sources": sorted({recording.corpus for recording in recordings}),
        "speakers": len(speakers),
        "budget": asdict(budget),
        "options": {"batch": batch, "teacher": teacher and teacher.name, "without": without},
        "figures": figures,
        "start": earlier and earlier.recipe,
        "bank": bank and checkpoint.read_recipe(bank),
    }
    save = partial(checkpoint.save, out, network, record, {"voice_bank": filters})
    save()  # validation must not be able to lose the run
    figures |= validation.error_rates(checkpoint.as_run(network), INPUT, filters, clips(unseen))
    save()
    return figures


def _targets(teacher: Path | PretrainedEncoder, speakers: Speakers) -> Floats:
    if isinstance(teacher, PretrainedEncoder):
        return teacher.voices(_excerpts(speech) for speech in tqdm(speakers.speech, "teacher"))
    with np.load(teacher) as stored:
        vectors = dict(zip(stored["speakers"].tolist(), stored["vectors"], strict=True))
    if missing := [name for name in speakers.names if name not in vectors]:
        raise InputError(f"{teacher} has no vector for {len(missing)} speakers, such as {missing[0]}")
    return np.array([vectors[name] for name in speakers.names])


def _excerpts(speech: Pcm) -> Floats:
    """At most 24 s, from all over a speaker's recordings."""
    return to_floats(np.concatenate([part[: 4 * RATE] for part in np.array_split(speech, 6)]))


def held_out(folder: Path, sources: list[Path]) -> HeldOut:
    record = checkpoint.read_recipe(folder)
    bank = bank_of(folder) if record["input"]["kind"] == "sinc_energy" else None
    return validation.held_out_of(load(sources), record["input"], bank, record.get("validation_share"))
