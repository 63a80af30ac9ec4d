"""Training the texture network and placing its threshold. Keras is loaded only to train."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from doorward.errors import InputError
from doorward.media.arrays import Floats, Grey, NetworkFunction
from doorward.vision import texture
from doorward.vision.inputs import standardised
from doorward_training import photos
from doorward_training.heldout import HeldOut
from doorward_training.liveness import backdrops, data
from doorward_training.liveness.data import Kind
from doorward_training.liveness.recapture import Studio

if TYPE_CHECKING:
    from doorward_training.loop import Budget

BATCH = (
    (Kind.PAIRED, Studio.as_taken, 4),
    (Kind.PAIRED, Studio.on_a_porch, 7),
    (Kind.PORTRAIT, Studio.as_taken, 9),
    (Kind.PORTRAIT, Studio.on_a_porch, 16),
    (Kind.PRINT, Studio.as_taken, 13),
    (Kind.PAIRED, Studio.printed, 4),
    (Kind.PORTRAIT, Studio.printed, 11),
)
"""Whose pictures, shown how, and how many of them."""
BACKDROPS = 8000
REJECTED = {Kind.PAIRED: 0.02, Kind.PORTRAIT: 0.02, Kind.PORCH: 0.02}
"""The most that the threshold turns away of live validation pictures."""
CALIBRATION_SAMPLES = 400


def train(
    sources: list[Path],
    out: Path,
    budget: Budget,
    *,
    start: Path | None = None,
    bundle: Path | None = None,
    backgrounds: Sequence[Path] = (),
    teacher: Path | None = None,
) -> dict[str, Any]:
    """`sources` hold live faces and prints, as `data.read` says. The detector of `bundle` finds the faces.

    `backgrounds` are shown behind them, beside drawn ones. The `teacher` cuts people out of their pictures.
    """
    from doorward_training import checkpoint, loop
    from doorward_training.liveness import network

    training, validation = data.prepare(sources, bundle)
    scenery = photos.scenery(backgrounds) if backgrounds else np.zeros(0, np.uint8)
    stages = training["stages"]
    studio = Studio(
        stages,
        backdrops.make(min(BACKDROPS, len(stages)), scenery, np.random.default_rng([budget.seed, 1])),
        data.mattes(stages, teacher) if teacher else None,
    )
    pools = {kind: np.flatnonzero(training["kinds"] == kind) for kind in Kind}

    def batch(rng: np.random.Generator) -> tuple[Floats, Floats]:
        crops, live = [], []
        for kind, shown, count in BATCH:
            if len(pools[kind]):
                crops += [shown(studio, row, rng) for row in rng.choice(pools[kind], count)]
                live += count * [kind is not Kind.PRINT and shown is not Studio.printed]
        return _inputs(np.array(crops)), np.array(live, np.float32)

    loop.begin(budget)
    model = checkpoint.load(start).model if start else network.build()
    progress = loop.fit(network.Trainer(model), batch, out, budget, learning_rate=5e-3, label="liveness")

    judged = data.judged(validation)
    scores = model.predict(_inputs(judged["crops"]), batch_size=256, verbose=0)[:, 0].astype(np.float32)
    least = threshold(scores, judged["kinds"])
    figures: dict[str, Any] = {**progress, "threshold": least}
    for kind in map(Kind, np.unique(judged["kinds"])):
        figures[f"{kind.name.lower()}_passed"] = round(
            float(np.mean(scores[judged["kinds"] == kind] >= least)), 4
        )
    corpora = sorted({person.partition("/")[0] for person in training["people"].tolist()})
    recipe = {"kind": "liveness", "input": texture.INPUT, "sources": corpora, "seed": budget.seed}
    recipe["backgrounds"] = [Path(path).stem for path in backgrounds]
    checkpoint.save(out, model, {**recipe, "validation": figures})
    return figures


def held_out(checkpoint: Path, sources: list[Path]) -> HeldOut:
    """A sample's error is 1 if it falls on the wrong side of the threshold for that build."""
    training, validation = data.prepare(sources)
    judged = data.judged(validation)
    kinds, people = judged["kinds"], judged["people"].tolist()

    def scores(run: NetworkFunction) -> Floats:
        return np.array([run(standardised(crop)).item() for crop in judged["crops"]])

    def measure(run: NetworkFunction) -> Floats:
        found = scores(run)
        return ((found >= threshold(found, kinds)) != np.isin(kinds, data.LIVE)).astype(np.float32)

    return HeldOut(
        inputs=list(_inputs(np.random.default_rng(0).choice(training["crops"], CALIBRATION_SAMPLES))),
        people=people,
        corpora=[person.partition("/")[0] for person in people],
        sessions=[Kind(kind).name.lower() for kind in kinds],
        measure=measure,
        settings=lambda run: {"threshold": threshold(scores(run), kinds)},
    )


def threshold(scores: Floats, kinds: Floats) -> float:
    """Set by live faces alone: there are thousands of those, and only a few real prints."""
    limits = [np.quantile(scores[kinds == kind], share) for kind, share in REJECTED.items() if kind in kinds]
    if not limits:
        raise InputError("no live face is among the validation people: add more people")
    return round(float(min(limits)), 3)


def _inputs(crops: Grey) -> Floats:
    return np.array([standardised(crop) for crop in crops])
