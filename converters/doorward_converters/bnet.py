"""A trained BNet as a bundle's face, voice and bimodal models, each with its calibration.

BNet learns to name the people that it is trained on, and may well put a stranger near one of them. So each
score's floor and tail are the worst of three galleries: the household, all the people it was trained on, and
strangers enrolled afterwards. Only people that it was trained on give genuine trials.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.identity.bimodal import FusionHead
from doorward.identity.gallery import pool
from doorward.media.arrays import Floats, unit
from doorward.models.network import Network
from doorward_converters import bundling, scoring
from doorward_converters.bundling import Converted
from doorward_converters.convert import Options, convert_model
from doorward_converters.source import Source
from doorward_training.papers.parts import SECONDS, TrainedBNet
from doorward_training.papers.prepare import check_strangers
from doorward_training.papers.protocol import TEST, TRAIN, Indices, Recordings

TEMPLATES = 200
"""Drawn for each gallery, however few its people."""
PAIRS = 20
"""Probes by each person."""


@dataclass(frozen=True)
class Score:
    """How one of the three scores makes a template and a probe, from face and voice vectors."""

    template: Callable[[Floats, Floats], Floats]
    probes: Callable[[Floats, Floats], Floats]


def convert(checkpoint: Path, sources: Sequence[Path], options: Options) -> list[Converted]:
    if sources:
        raise InputError(
            "a BNet is calibrated on the strangers that it was given in training: leave out --data"
        )
    trained = TrainedBNet.load(checkpoint)
    check_strangers(trained.people - trained.data.users)
    models = [
        convert_model(Source(kind, model, trained.recipe_of(kind), {}), trained.held_out(kind), options)
        for kind, model in trained.branches.items()
    ]
    if any(model.faults for model in models):
        return models

    face_run, voice_run = (Network(model.files[f"{model.kind}.tflite"]) for model in models)
    faces = trained.faces(face_run, np.arange(len(trained.data.crops)))
    everything = np.arange(len(trained.data.speech))
    voices = {seconds: trained.voices(voice_run, everything, seconds) for seconds in SECONDS}
    exact = trained.head()
    stored = {"bimodal_kernel": exact.kernel.astype(np.float16), "bimodal_lines": exact.lines}
    head = FusionHead(stored["bimodal_kernel"].astype(np.float32), exact.lines)
    files = {f"{name}.npy": bundling.array_file(array) for name, array in stored.items()}
    spec: dict[str, Any] = {"output": [head.kernel.shape[1]], "training": trained.recipe, "accuracy": {}}
    models.append(Converted("bimodal", spec, files))

    scores = {
        "face": Score(lambda face, _: pool(face), lambda face, _: face),
        "voice": Score(lambda _, voice: pool(voice), lambda _, voice: voice),
        "bimodal": Score(head.template, lambda face, voice: unit(head(face, voice))),
    }
    for model in models:
        lengths = {0.0: voices[max(SECONDS)]} if model.kind == "face" else voices
        conditions = {s: _trials(trained, scores[model.kind], faces, heard) for s, heard in lengths.items()}
        calibration = scoring.fit_scores(conditions)
        # Replies are short, and the household is whom the door is for.
        scale, household = calibration.scales[0], conditions[min(conditions)][0]
        under_floor = household.rejected((scale.floor - scale.offset) / scale.slope)
        model.spec["calibration"], model.spec["accuracy"]["under_floor"] = asdict(calibration), under_floor
        if model.report:
            model.report["calibration"] = {**asdict(calibration), "under_floor": under_floor}
    return models


def _trials(trained: TrainedBNet, score: Score, faces: Floats, voices: Floats) -> list[scoring.Scored]:
    """The three galleries, the household's first, at each size of enrolment."""
    split, rng = trained.split, np.random.default_rng(0)
    everyone = np.arange(trained.people)
    users, strangers = everyone[: split.users], everyone[split.users :]
    probing = np.repeat(everyone, PAIRS)
    probes = score.probes(
        faces[split.faces.draw(probing, TEST, rng)], voices[split.voices.draw(probing, TEST, rng)]
    )

    def enrolment(recordings: Recordings, person: int, size: int) -> Indices:
        part = recordings.of(TRAIN if person < split.users else TEST)
        return rng.permutation(part[recordings.people[part] == person])[:size]

    found = []
    for size in reversed(scoring.ENROLLED):
        for gallery in (users[: trained.recipe["household"]], users, strangers):
            owners = np.resize(gallery, TEMPLATES)
            templates = [
                score.template(
                    faces[enrolment(split.faces, int(n), size)], voices[enrolment(split.voices, int(n), size)]
                )
                for n in owners
            ]
            cosines, own = np.stack(templates) @ probes.T, owners[:, None] == probing
            genuine = own & (probing < split.users)
            impostor = ~own & (probing >= split.users)  # the others it has learned to tell apart
            kept = genuine | impostor
            found.append(scoring.Scored(cosines[kept], genuine[kept], np.ones(kept.sum())))
    return found
