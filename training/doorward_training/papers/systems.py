"""The systems of the first paper's tables, and one run of its protocol."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from doorward.identity import metrics
from doorward.media.arrays import Floats
from doorward_training.papers import archive, pca
from doorward_training.papers.data import Data
from doorward_training.papers.protocol import TRAIN, Plan, Probe, Scored, Split, Take, Trials


class Entry(NamedTuple):
    title: str
    sees: bool
    hears: bool
    probe: str
    neural: bool = True


SYSTEMS = {
    "bnet-average": Entry("BNet, average", True, True, "1 image, 125 ms"),
    "bnet-concatenation": Entry("BNet, concatenation", True, True, "1 image, 125 ms"),
    "bnet-weighted": Entry("BNet, weighted", True, True, "1 image, 125 ms"),
    "resnet": Entry("ResNet", True, False, "1 image"),
    "eigenfaces": Entry("Eigenfaces", True, False, "1 image", False),
    "sincnet": Entry("SincNet", False, True, "the utterance"),
    "xvectors": Entry("x-vectors", False, True, "the utterance"),
    "bundle": Entry("doorward's bundle", True, True, "1 image, the utterance", False),
}
COMPONENTS = 80


class System(Protocol):
    def fit(self, minutes: float | None = None) -> dict[str, Any]:
        """Train and enrol. Returns facts for the report."""

    def score(self, probes: Sequence[Probe]) -> Scored: ...


class Eigenfaces:
    """Nearest neighbour, as in OpenCV's recognizer, among the training images in all three conditions."""

    def __init__(self, data: Data, split: Split) -> None:
        self.data, self.split = data, split

    def fit(self, minutes: float | None = None) -> dict[str, Any]:
        takes = [Take(n, condition) for n in self.split.faces.of(TRAIN).tolist() for condition in range(3)]
        images = self._images(takes)
        self._project = pca.eigenfaces(images, COMPONENTS)
        self._stored = self._project(images)
        self._owners = self.data.face_people[[take.recording for take in takes]]
        return {"weights": (self._stored.shape[1] + 1) * images[0].size + self._stored.size}

    def score(self, probes: Sequence[Probe]) -> Scored:
        features = self._project(self._images([probe.face for probe in probes]))
        scores = -pca.nearest(features, self._stored, self._owners)
        return Scored(scores, scores.argmax(axis=1))

    def _images(self, takes: Sequence[Take]) -> Floats:
        return np.stack([self.data.face(take) for take in takes]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Result:
    """Arrays are (face condition, voice condition, trial)."""

    genuine: Floats
    impostor: Floats
    correct: NDArray[np.bool_]
    facts: dict[str, Any]

    def save(self, path: Path) -> None:
        archive.save(path, **{**vars(self), "facts": json.dumps(self.facts)})

    @classmethod
    def load(cls, path: Path) -> "Result":
        arrays = archive.load(path)
        return cls(arrays["genuine"], arrays["impostor"], arrays["correct"], json.loads(str(arrays["facts"])))

    def accuracy(self, face: int, voice: int) -> float:
        return float(self.correct[face, voice].mean())

    def eer(self, face: int, voice: int) -> float:
        return metrics.eer(self.genuine[face, voice], self.impostor[face, voice])


def measure(entry: Entry, system: System, split: Split, plan: Plan, minutes: float | None = None) -> Result:
    facts = system.fit(minutes)
    trials = Trials.draw(split, plan)

    # What differs only in ways that the system can't notice is scored once.
    def noticed(probe: Probe) -> Probe:
        face, voice = probe.face if entry.sees else Take(0), probe.voice if entry.hears else Take(0)
        return Probe(face, voice, probe.position if entry.sees and entry.hears else 0.0)

    distinct: dict[Probe, int] = {}
    rows = np.reshape([distinct.setdefault(noticed(p), len(distinct)) for p in trials.probes], (3, 3, -1))
    scored = system.score(list(distinct))
    genuine, impostor = np.split(scored.scores[rows, trials.claims].astype(np.float32), 2, axis=-1)
    return Result(genuine, impostor, (scored.guesses[rows] == trials.people)[..., : plan.trials], facts)


def latency_ms(system: System, probes: Sequence[Probe]) -> float:
    """The median processor time of one probe, over all threads, from its crop and speech to its scores."""
    times = []
    for probe in probes:
        system.score([probe])  # a network compiles at each new number of windows
        start = time.process_time()
        system.score([probe])
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))
