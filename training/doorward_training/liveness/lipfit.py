"""Fitting the weights in `doorward.vision.lipsync`: python -m doorward_training.liveness.lipfit VIDEO..."""

import sys
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path

import numpy as np

from doorward.media.arrays import Floats
from doorward.models.bundle import Bundle
from doorward.speech.listener import Listener
from doorward.vision import lipsync, mouth
from doorward.vision.detect import FaceFinder
from doorward_training.liveness.talking import Take

PAIRS = 3
RIDGE = 0.1
EMPHASIS = 1.2
"""On the pairs that agree best, which also carry over best to other talkers."""


def signals(lips: lipsync.Lips, start: float, speech: Floats) -> tuple[Floats, Floats]:
    """The lips' measures and the bands' levels, step by step."""
    heard = lipsync.levels(speech)
    return lips.signals(start - lipsync.EDGE_STEPS * lipsync.STEP_SECONDS, len(heard)), heard


def fit(utterances: Iterable[tuple[Floats, Floats]]) -> dict[str, Floats]:
    """Canonical correlation analysis. Each pair's sign is such that it rises as the lips part."""
    seen, heard = (np.concatenate(side).T for side in zip(*utterances, strict=True))
    white_seen, white_heard = _whitening(seen), _whitening(heard)
    left, agreements, right = np.linalg.svd(white_seen @ seen @ heard.T @ white_heard / seen.shape[1])
    lips, bands = left.T[:PAIRS] @ white_seen, right[:PAIRS] @ white_heard
    signs = np.sign(lips[:, :1])
    shares = (agreements[:PAIRS] / (1 - agreements[:PAIRS] ** 2)) ** EMPHASIS
    return {"LIP_WEIGHTS": signs * lips, "BAND_WEIGHTS": signs * bands, "SHARES": shares / shares.sum()}


def _whitening(rows: Floats) -> Floats:
    covariance = np.cov(rows)
    values, vectors = np.linalg.eigh(covariance)
    return vectors / np.sqrt(values + RIDGE * values.mean()) @ vectors.T


def main() -> None:
    """The videos are seen at 10, 15 and 25 frames a second in turn, and every other one as on a porch."""
    bundle, rng, utterances = Bundle.open(), np.random.default_rng(0), []
    finder, listener = FaceFinder.of(bundle), Listener.of(bundle)
    for name, fps, outdoors in zip(sys.argv[1:], cycle((10, 15, 25)), cycle((False, True))):
        take, lips = Take.read(Path(name)).at(fps), lipsync.Lips()
        take = take.on_a_porch(rng) if outdoors else take
        for grey, face, time in take.tracked(finder):
            lips.add(mouth.aligned(grey, face), time)
        speech = listener.hear(take.sound)
        utterances.append(signals(lips, speech.start, speech.samples))
    for name, weights in fit(utterances).items():
        print(f"{name} = np.array({weights.astype(float).round(2).tolist()}, np.float32)")


if __name__ == "__main__":
    main()
