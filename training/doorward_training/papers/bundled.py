"""A doorward bundle as one more system. It trains on nobody in the study: its users are only enrolled."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from doorward.errors import InputError
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.media.arrays import Floats, Grey
from doorward.models.bundle import Bundle
from doorward.speech.listener import Listener
from doorward.speech.utterance import Utterance
from doorward.vision import detect
from doorward.vision.encoder import FaceEncoder
from doorward_training.papers import archive
from doorward_training.papers.data import Data, transformed
from doorward_training.papers.protocol import TEMPLATE_PAIRS, TRAIN, Probe, Recordings, Scored, Split, Take
from doorward_training.sound.recordings import Pcm, to_floats

NO_MATCH = -1000.0
"""The score of a probe in which no face or no speech is found. It counts as an error of a user's."""


@dataclass(frozen=True, eq=False)
class Originals:
    """For each recording of `Data`, what a door is given: the whole head, and speech with its pauses."""

    portraits: Grey
    utterances: list[Pcm]

    def save(self, path: Path) -> None:
        archive.save(path, portraits=self.portraits, **archive.joined("utterances", self.utterances))

    @classmethod
    def load(cls, path: Path) -> "Originals":
        arrays = archive.load(path)
        return cls(arrays["portraits"], archive.parted("utterances", arrays))


class Bundled:
    """The door's own pipeline, from finding the face to the fused score, which also names the user."""

    def __init__(self, bundle: Bundle, data: Data, originals: Originals, split: Split) -> None:
        self.bundle, self.data, self.originals, self.split = bundle, data, originals, split
        self._finder, self._encoder = detect.FaceFinder.of(bundle), FaceEncoder.of(bundle)
        self._listener = Listener.of(bundle)

    def fit(self, minutes: float | None = None) -> dict[str, Any]:
        def enrolment(recordings: Recordings, user: int) -> list[Take]:
            own = recordings.of(TRAIN)
            return [Take(n) for n in own[recordings.people[own] == user][:TEMPLATE_PAIRS].tolist()]

        templates = []
        for user in range(self.split.users):
            seen = map(self._see, enrolment(self.split.faces, user))
            heard = (self._hear(take).embedding for take in enrolment(self.split.voices, user))
            faces, voices = ([v for v in vectors if v is not None] for vectors in (seen, heard))
            if not faces or not voices:
                raise InputError(f"the bundle finds no {'speech' if faces else 'face'} to enrol user {user}")
            templates.append(Template(str(user), np.stack(faces), np.stack(voices)))
        self._matcher = Matcher(self.bundle, templates)
        return {"bytes": sum(map(len, self.bundle.files.values())), "bundle": self.bundle.id}

    def score(self, probes: Sequence[Probe]) -> Scored:
        quiet = None if len(probes) > 1 else True
        faces = {t: self._see(t) for t in tqdm({p.face for p in probes}, "bundle: faces", disable=quiet)}
        voices = {}
        for take in tqdm({probe.voice for probe in probes}, "bundle: voices", disable=quiet):
            utterance = self._hear(take)
            voices[take] = utterance.embedding, utterance.speech_seconds
        scores = np.full((len(probes), self.split.users), NO_MATCH)
        for row, probe in zip(scores, probes, strict=True):
            face, (voice, seconds) = faces[probe.face], voices[probe.voice]
            if face is not None and voice is not None:
                row[:] = self._matcher.scores(face, voice, seconds).fused
        return Scored(scores, np.where(scores.max(axis=1) > NO_MATCH, scores.argmax(axis=1), -1))

    def _see(self, take: Take) -> Floats | None:
        grey = transformed(self.originals.portraits[take.recording], take)
        faces = self._finder.find(grey)
        return self._encoder.embed(grey, detect.central(faces, grey.shape)) if faces else None

    def _hear(self, take: Take) -> Utterance:
        whole = self.originals.utterances[take.recording]
        # The pauses lower the mean power. The noise must be as loud as the other systems hear it.
        offset_db = 10 * np.log10(whole.var() / self.data.speech[take.recording].var())
        return self._listener.hear(self.data.noisy(to_floats(whole), take, offset_db=float(offset_db)))
