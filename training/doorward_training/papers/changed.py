"""The second paper's experiment: does the voice rescue a face that has changed? And its command matching."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.identity import metrics
from doorward.media.arrays import Floats
from doorward_training.papers import cepstra, pca, surgery
from doorward_training.papers.data import Data
from doorward_training.papers.posterior import Posterior, sum_rule
from doorward_training.papers.protocol import (
    MIN_RECORDINGS,
    TEST,
    TRAIN,
    VALIDATION,
    Indices,
    Plan,
    Recordings,
    Split,
    Take,
    Trials,
    by_recording,
)
from doorward_training.sound.recordings import Recording, to_floats

AXES = 10
SPEAKER_CENTROIDS, COMMAND_CENTROIDS = 64, 16
METHODS = {"2DPCA": pca.two_dimensional, "Diagonal PCA": pca.diagonal_pca, "combined": pca.combined}
CHANGES = ("unchanged", *surgery.LOCAL, *surgery.GLOBAL)
POOLS = {"local changes": surgery.LOCAL, "global changes": surgery.GLOBAL, "all changes": CHANGES[1:]}


class Faces:
    """Minus the distance to each user's nearest training image."""

    def __init__(self, method: str, data: Data, split: Split) -> None:
        training = split.faces.of(TRAIN)
        images = data.crops[training].astype(np.float32)
        self._project = METHODS[method](images, AXES)
        self._stored, self._owners = self._project(images), data.face_people[training]
        self.values = self._stored.size

    def __call__(self, images: Any) -> Floats:
        return -pca.nearest(self._project(images.astype(np.float32)), self._stored, self._owners)


class Voices:
    """Minus the distortion of each recording under each user's codebook."""

    def __init__(self, data: Data, split: Split) -> None:
        self._data, training = data, split.voices.of(TRAIN)
        self._books = [
            cepstra.codebook(np.concatenate([self._mfcc(n) for n in own]), SPEAKER_CENTROIDS)
            for own in (training[data.voice_people[training] == user] for user in range(split.users))
        ]
        self.values = sum(book.size for book in self._books)

    def __call__(self, recordings: Indices) -> Floats:
        return -np.stack([cepstra.distortions(self._mfcc(n), self._books) for n in recordings])

    def _mfcc(self, recording: int) -> Floats:
        return cepstra.mfcc(self._data.voice(Take(recording)))


def scores(data: Data, split: Split, plan: Plan) -> dict[str, Floats]:
    """By "change/system", the users' scores and then the impostors'.

    The trials are the first paper's. The densities are fitted on unchanged validation recordings.
    """
    trials = Trials.draw(split, plan)
    attempts = trials.probes[: len(trials.people)]
    pictures, face_rows = np.unique([probe.face.recording for probe in attempts], return_inverse=True)
    clips, voice_rows = np.unique([probe.voice.recording for probe in attempts], return_inverse=True)
    faces, voices = {method: Faces(method, data, split) for method in METHODS}, Voices(data, split)
    face_posterior = _fitted(lambda chosen: faces["combined"](data.crops[chosen]), split.faces)
    voice = voices(clips)[voice_rows, trials.claims]
    voice_chance = _fitted(voices, split.voices)(voice)
    found: dict[str, Any] = {}
    for change in CHANGES:
        images = data.crops[pictures]
        if change != "unchanged":
            images = np.stack([surgery.change(data.crops[n], data.landmarks[n], change) for n in pictures])
        face = {method: system(images)[face_rows, trials.claims] for method, system in faces.items()}
        fused = sum_rule(face_posterior(face["combined"]), voice_chance)
        found |= {f"{change}/{name}": s for name, s in {**face, "voice": voice, "fused": fused}.items()}
    return found


def pooled(found: dict[str, Floats], changes: Sequence[str], system: str) -> tuple[Floats, Floats]:
    """The genuine and the impostor scores under these changes."""
    genuine, impostor = np.split(np.stack([found[f"{change}/{system}"] for change in changes]), 2, axis=1)
    return genuine, impostor


def rates(found: dict[str, Floats]) -> dict[str, dict[str, float]]:
    """Verification rates as in the paper's tables: 1 − EER."""
    return {
        row: {
            system: 1 - metrics.eer(*pooled(found, changes, system))
            for system in (*METHODS, "voice", "fused")
        }
        for row, changes in {**{change: (change,) for change in CHANGES}, **POOLS}.items()
    }


def _fitted(system: Callable[[Indices], Floats], recordings: Recordings) -> Posterior:
    chosen = recordings.of(VALIDATION)
    own = recordings.people[chosen, None] == np.arange(recordings.users)
    table = system(chosen)
    return Posterior.fit(table[own], table[~own])


def match_commands(recordings: Sequence[Recording], seed: int) -> dict[str, Any]:
    """A codebook for each of a speaker's words; the lowest distortion wins. A file's folder is its word."""
    speakers: dict[str, dict[str, list[Recording]]] = defaultdict(lambda: defaultdict(list))
    for recording in recordings:
        word = recording.path.parent.name
        if len(recording.samples) >= cepstra.FRAME:
            # With no index.csv, the manifest takes the folder for the person too: then there is one speaker.
            speakers["" if recording.person == word else recording.person][word].append(recording)
    correct, vocabularies = [], []
    for said in speakers.values():
        words = [takes for takes in said.values() if len(takes) >= MIN_RECORDINGS]
        if len(words) < 2:
            continue
        features = [cepstra.mfcc(to_floats(take.samples)) for takes in words for take in takes]
        labels = np.repeat(np.arange(len(words)), [len(takes) for takes in words])
        parts = by_recording(labels, seed)
        books = [
            cepstra.codebook(np.concatenate([features[n] for n in own]), COMMAND_CENTROIDS)
            for own in (np.flatnonzero((labels == word) & (parts == TRAIN)) for word in range(len(words)))
        ]
        tests = np.flatnonzero(parts == TEST)
        correct += [cepstra.distortions(features[n], books).argmin() == labels[n] for n in tests]
        vocabularies.append(len(words))
    if not correct:
        raise InputError(
            f"command matching needs a folder for each word, and {MIN_RECORDINGS} takes of two words"
        )
    return {
        "speakers": len(vocabularies),
        "words": max(vocabularies),
        "trials": len(correct),
        "accuracy": float(np.mean(correct)),
    }
