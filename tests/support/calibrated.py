"""Made-up embeddings and a bundle that is calibrated for them, for tests that need no networks."""

from pathlib import Path

import numpy as np

from doorward.media.arrays import unit
from doorward.models.bundle import Bundle


def toy_bundle(size=64):
    """A cosine over 0.5 passes a floor, and one of 0.7 in both traits admits. It holds no networks."""
    calibration = {
        "scales": [{"seconds": 0.0, "slope": 20.0, "offset": -8.0, "floor": 2.0}],
        "floor_rate": 0.007,
        "tail": [2.0],
    }
    models = {kind: {"output": [size], "calibration": dict(calibration)} for kind in ("face", "voice")}
    return Bundle(Path("toy"), {"format": 1, "files": {}, "models": models}, {})


def near(vector, cosine, random):
    """A unit vector at exactly this cosine to a unit vector."""
    aside = random.normal(size=len(vector))
    aside = unit(aside - (aside @ vector) * vector)
    return (cosine * vector + np.sqrt(1 - cosine**2) * aside).astype(np.float32)


def crowd(random, people, samples, noise, size=64):
    """Unit embeddings, shaped (people, samples, size)."""
    centres = random.normal(size=(people, 1, size))
    return unit(centres + noise * random.normal(size=(people, samples, size))).astype(np.float32)
