"""Measuring the face encoder on people that it has not seen."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np

from doorward.identity import metrics
from doorward.media.arrays import Floats, Grey, NetworkFunction, unit
from doorward.models.bundle import Bundle
from doorward.vision.encoder import FaceEncoder, view_of
from doorward.vision.inputs import KINDS
from doorward_training import checkpoint
from doorward_training.face import crops
from doorward_training.heldout import HeldOut

COHORT = 1500


def vectors(network: keras.Model, kind: str, grey: Grey) -> Floats:
    blocks = (np.stack([KINDS[kind](crop) for crop in grey[n : n + 256]]) for n in range(0, len(grey), 256))
    return unit(np.concatenate([np.asarray(network.predict_on_batch(b), np.float32) for b in blocks]))


def figures(network: keras.Model, kind: str, unseen: crops.Crops) -> dict[str, Any]:
    """One picture against one picture, over all pairs."""
    genuine, impostor = metrics.pair_scores(vectors(network, kind, unseen.grey), unseen.people.tolist())
    return {
        "people": len(set(unseen.people.tolist())),
        "faces": len(unseen.grey),
        "eer_percent": round(100 * metrics.eer(genuine, impostor), 2),
        "frr_at_far_1e-3_percent": round(100 * metrics.frr_at_far(genuine, impostor, 1e-3), 2),
    }


def held_out(folder: Path, sources: Sequence[Path]) -> HeldOut:
    """Also for a user's own encoder: its recipe needs only `input`."""
    recipe = checkpoint.read_recipe(folder)
    faces = crops.prepare(sources, view_of(recipe["input"]), Bundle.open())
    training, unseen = crops.split(faces, recipe.get("validation_share") or crops.validation_share(faces))
    rng = np.random.default_rng(0)
    one_each = rng.permutation(np.unique(training.people, return_index=True)[1])[:COHORT]
    typical = training.grey[rng.permutation(len(training.grey))[:300]]

    def embed(grey: Grey, run: NetworkFunction) -> Floats:
        encoder = FaceEncoder(run, recipe["input"])
        return unit(np.stack([encoder.embed_crop(crop) for crop in grey]))

    return HeldOut(
        inputs=[KINDS[recipe["input"]["kind"]](crop) for crop in typical],
        people=unseen.people.tolist(),
        corpora=unseen.corpora.tolist(),
        sessions=unseen.sessions.tolist(),
        measure=partial(embed, unseen.grey),
        cohort=partial(embed, training.grey[one_each]),
    )
