"""Embeds a trial list's files as the door would, each once however often it is named."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from doorward import media, sampling
from doorward.arrays import Floats, Grey
from doorward.bundle import Bundle
from doorward.errors import InputError
from doorward.evaluation.trial_list import Sample, TrialList
from doorward.vision import quality
from doorward.vision.detect import central


@dataclass(frozen=True, eq=False)
class Embedded:
    """Either a `vector` or a `problem`. A `poor` sample gets a score, but the door would ask for another."""

    vector: Floats | None = None
    seconds: float = 0.0
    poor: bool = False
    problem: str | None = None


class Embedder:
    def __init__(self, bundle: Bundle) -> None:
        self._models = sampling.Embedder(bundle)

    def embed(self, trials: TrialList) -> dict[str, dict[Sample, Embedded]]:
        """Every sample of the list, by trait."""
        return {trait: self.embed_all(trait, trials.samples(trait)) for trait in trials.traits}

    def embed_all(self, trait: str, samples: Iterable[Sample]) -> dict[Sample, Embedded]:
        found = {}
        for path, group in groupby(sorted(set(samples)), lambda sample: sample.path):
            parts = list(group)
            try:
                if trait == "face":
                    found[parts[0]] = self.face(media.read_image(path), str(path))
                    continue
                sound = media.read_sound(path)
                for part in parts:
                    start, end = (round(min(n * media.RATE, len(sound))) for n in (part.start, part.end))
                    found[part] = self.voice(sound[start:end], str(path))
            except InputError as error:
                found.update(dict.fromkeys(parts, Embedded(problem=str(error))))
        return found

    def face(self, grey: Grey, label: str) -> Embedded:
        if not (faces := self._models.finder.find(grey)):
            return Embedded(problem=f"no face was found in {label}")
        face = central(faces, grey.shape)
        return Embedded(self._models.encoder.embed(grey, face), poor=quality.advice(grey, face) is not None)

    def voice(self, sound: Floats, label: str) -> Embedded:
        if not len(sound):
            return Embedded(problem=f"{label} ends before its span begins")
        heard = self._models.listener.hear(sound)
        if heard.embedding is None:
            return Embedded(problem=f"no speech was heard in {label}")
        return Embedded(sampling.voice_vector(heard), heard.speech_seconds, heard.advice is not None)
