"""Training BNet on a household, for its own door."""

import math
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.media.files import IMAGE_ENDINGS, SOUND_ENDINGS
from doorward.models.bundle import Bundle, digest
from doorward_training.loop import Budget
from doorward_training.manifest import Sample
from doorward_training.papers import prepare
from doorward_training.papers.data import Data
from doorward_training.papers.networks import FUSERS
from doorward_training.papers.neural import Neural
from doorward_training.papers.parts import TrainedBNet
from doorward_training.papers.prepare import LEAST_STRANGERS
from doorward_training.papers.protocol import MIN_RECORDINGS, Plan

MOST_STRANGERS = 60


def train(
    faces: Sequence[Path],
    voices: Sequence[Path],
    out: Path,
    budget: Budget,
    *,
    stranger_faces: Sequence[Path],
    stranger_voices: Sequence[Path],
    noise: Sequence[Path] = (),
    fusion: str = "concatenation",
) -> dict[str, Any]:
    """The household's faces and voices are matched by name. Strangers' are paired at random.

    Strangers beyond those that calibration needs fill the softmax up to the paper's 45 people. A network that
    has only told three people apart takes every stranger for one of the three.
    """
    if fusion not in FUSERS:
        raise InputError(f"the fusion must be one of {', '.join(FUSERS)}, not {fusion}")
    if out.exists() and not (out.is_dir() and all(path.match("training-*") for path in out.iterdir())):
        raise InputError(f"{out} holds something other than a stopped training. Use a new folder")
    seen, heard = _by_name(faces, IMAGE_ENDINGS), _by_name(voices, SOUND_ENDINGS)
    if not seen:
        raise InputError(
            "the household's faces name nobody: give a folder for each resident, or an index.csv"
        )
    if unmatched := sorted(seen.keys() ^ heard.keys()):
        raise InputError(
            f"each resident needs a face and a voice. Only one was found for {', '.join(unmatched)}"
        )
    others = [
        [
            samples
            for samples in prepare.by_person(sources, endings, budget.seed)
            if samples[0].person not in seen
        ]
        for sources, endings in ((stranger_faces, IMAGE_ENDINGS), (stranger_voices, SOUND_ENDINGS))
    ]
    prepare.check_strangers(min(map(len, others)))

    def people(
        own: dict[str, list[Sample]], rest: list[list[Sample]], read: Callable[..., Any], needs: str
    ) -> Any:
        household = {name: prepare.readable(own[name], read) for name in sorted(own)}
        if short := [name for name, items in household.items() if len(items) < MIN_RECORDINGS]:
            raise InputError(f"each resident needs {needs}. There are fewer for {', '.join(short)}")
        return [
            *household.values(),
            *prepare.usable(rest, read, max(Plan.users - len(own), 0) + MOST_STRANGERS),
        ]

    clips = people(heard, others[1], prepare.read_clip, prepare.VOICE_NEEDS)
    pictures = people(seen, others[0], prepare.picture_reader(Bundle.open()), prepare.FACE_NEEDS)
    count = min(len(pictures), len(clips))
    prepare.check_strangers(count - len(seen))
    users = max(len(seen), min(Plan.users, count - LEAST_STRANGERS))
    if users < 2:
        raise InputError(
            f"a softmax needs two people: with one resident, give {LEAST_STRANGERS + 1} strangers"
        )
    data = prepare.assemble(pictures[:count], clips[:count], users, prepare.noises(noise, budget.seed))
    steps = budget.steps or Plan.epochs * Plan.batches
    epochs = math.ceil(steps / Plan.batches)
    plan = Plan(epochs=epochs, batches=steps // epochs, seed=budget.seed)
    return fit(data, len(seen), fusion, plan, out, budget.minutes)


def fit(
    data: Data, household: int, fusion: str, plan: Plan, out: Path, minutes: float | None = None
) -> dict[str, Any]:
    """Train on prepared data whose first people are the household, and write the checkpoint."""
    out.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold faces and voices
    run = digest(
        b"".join(
            [repr((fusion, plan)).encode(), *(np.asarray(a).tobytes() for a in (data.crops, *data.speech))]
        )
    )
    system = Neural(f"bnet-{fusion}", data, data.split(plan.seed), plan, out / f"training-{run[:16]}.npz")
    # Each branch has a floor to clear at a door, and the fused loss alone leaves the voice almost untrained.
    facts = system.fit(minutes, each_branch=True)
    figures = {
        "household": household,
        "people_trained_on": data.users,
        "strangers_to_calibrate_on": int(data.face_people.max()) + 1 - data.users,
        "steps": facts["epochs"] * plan.batches,
        "validation_accuracy": max(facts["validation_accuracy"]),
    }
    TrainedBNet(
        system.design.encoder, {"kind": "bnet", "fusion": fusion, "seed": plan.seed, **figures}, data
    ).save(out)
    return figures


def _by_name(sources: Sequence[Path], endings: Collection[str]) -> dict[str, list[Sample]]:
    named: dict[str, list[Sample]] = {}
    for samples in prepare.by_person(sources, endings, 0):
        named.setdefault(samples[0].person, []).extend(samples)
    return named
