"""Training the texture network and placing its threshold. Keras is loaded only to train."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from doorward.arrays import Floats, Grey, Run
from doorward.errors import InputError
from doorward.vision import texture
from doorward.vision.inputs import standardised
from doorward_training import cache
from doorward_training.heldout import HeldOut
from doorward_training.liveness import data
from doorward_training.liveness.data import Kind

if TYPE_CHECKING:
    from doorward_training.loop import Budget

BATCH = {Kind.PAIRED: 10, Kind.PRINT: 18, Kind.PORTRAIT: 22, Kind.SIMULATED: 14}
REJECTED = {Kind.PAIRED: 0.02, Kind.PORTRAIT: 0.03}
"""The most that the threshold turns away of live validation pictures."""
CALIBRATION_SAMPLES = 400


def train(
    sources: list[Path], out: Path, budget: Budget, *, start: Path | None = None, bundle: Path | None = None
) -> dict[str, Any]:
    """`sources` hold live faces and prints, as `data.read` says. The detector of `bundle` finds the faces."""
    from doorward_training import checkpoint, loop
    from doorward_training.liveness import network

    training, validation = data.prepare(sources, bundle)
    pools = [(np.flatnonzero(training["kinds"] == kind), count) for kind, count in BATCH.items()]

    def batch(rng: np.random.Generator) -> tuple[Floats, Floats]:
        rows = np.concatenate([rng.choice(pool, count) for pool, count in pools if len(pool)])
        crops = training["crops"][rows]
        mirrored = np.where(rng.random((len(rows), 1, 1)) < 0.5, crops, crops[..., ::-1])
        return _inputs(mirrored), np.isin(training["kinds"][rows], data.LIVE).astype(np.float32)

    loop.begin(budget)
    model = checkpoint.load(start).model if start else network.build()
    progress = loop.fit(network.Trainer(model), batch, out, budget, learning_rate=5e-3, label="liveness")

    judged = _judged(validation)
    scores = model.predict(_inputs(judged["crops"]), batch_size=256, verbose=0)[:, 0].astype(np.float32)
    least = threshold(scores, judged["kinds"])
    figures: dict[str, Any] = {**progress, "threshold": least}
    for kind in map(Kind, np.unique(judged["kinds"])):
        figures[f"{kind.name.lower()}_passed"] = round(
            float(np.mean(scores[judged["kinds"] == kind] >= least)), 4
        )
    corpora = sorted({person.partition("/")[0] for person in training["people"].tolist()})
    recipe = {"kind": "liveness", "input": texture.INPUT, "sources": corpora, "seed": budget.seed}
    checkpoint.save(out, model, {**recipe, "validation": figures})
    return figures


def held_out(checkpoint: Path, sources: list[Path]) -> HeldOut:
    """A sample's error is 1 if it falls on the wrong side of the threshold for that build."""
    training, validation = data.prepare(sources)
    judged = _judged(validation)
    kinds, people = judged["kinds"], judged["people"].tolist()

    def scores(run: Run) -> Floats:
        return np.array([run(standardised(crop)).item() for crop in judged["crops"]])

    def measure(run: Run) -> Floats:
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


def _judged(validation: cache.Arrays) -> cache.Arrays:
    """The pictures as they were taken, and the simulated prints."""
    chosen = validation["plain"] | (validation["kinds"] == Kind.SIMULATED)
    return {name: array[chosen] for name, array in validation.items()}


def _inputs(crops: Grey) -> Floats:
    return np.array([standardised(crop) for crop in crops])
