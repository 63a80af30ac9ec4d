"""Embeds a trial list's files as the door would, each once however often it is named."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from doorward.errors import InputError
from doorward.identity import sampling
from doorward.identity.evidence import View, VoiceSample
from doorward.media.arrays import Floats, Grey
from doorward.media.photo import read_image
from doorward.media.sound import RATE, read_sound
from doorward.models.bundle import Bundle
from doorward.tools.evaluation.trial_list import Sample, TrialList
from doorward.vision import quality
from doorward.vision.detect import central


@dataclass(frozen=True, eq=False)
class EmbeddedSample:
    """Either what was `found` or a `problem`. A poor sample gets a score, but is never accepted."""

    found: View | VoiceSample | None = None
    problem: str | None = None

    @property
    def vector(self) -> Floats | None:
        return self.found.vector if self.found else None

    @property
    def seconds(self) -> float:
        return self.found.seconds if isinstance(self.found, VoiceSample) else 0.0

    @property
    def poor(self) -> bool:
        return bool(self.found and self.found.advice)


class TrialEmbedder:
    def __init__(self, bundle: Bundle) -> None:
        self._models = sampling.Embedder(bundle)

    def embed(self, trials: TrialList) -> dict[str, dict[Sample, EmbeddedSample]]:
        """Every sample of the list, by trait."""
        return {trait: self.embed_all(trait, trials.samples(trait)) for trait in trials.traits}

    def embed_all(self, trait: str, samples: Iterable[Sample]) -> dict[Sample, EmbeddedSample]:
        found = {}
        for path, group in groupby(sorted(set(samples)), lambda sample: sample.path):
            parts = list(group)
            try:
                if trait == "face":
                    found[parts[0]] = self.face(read_image(path), str(path))
                    continue
                sound = read_sound(path)
                for part in parts:
                    start, end = (round(min(n * RATE, len(sound))) for n in (part.start, part.end))
                    found[part] = self.voice(sound[start:end], str(path))
            except InputError as error:
                found.update(dict.fromkeys(parts, EmbeddedSample(problem=str(error))))
        return found

    def face(self, grey: Grey, label: str) -> EmbeddedSample:
        if not (faces := self._models.finder.find(grey)):
            return EmbeddedSample(problem=f"no face was found in {label}")
        face = central(faces, grey.shape)
        return EmbeddedSample(View(self._models.encoder.embed(grey, face), quality.advice(grey, face)))

    def voice(self, sound: Floats, label: str) -> EmbeddedSample:
        if not len(sound):
            return EmbeddedSample(problem=f"{label} ends before its span begins")
        voice = VoiceSample.of(self._models.listener.hear(sound))
        return EmbeddedSample(voice, None if voice else f"no speech was heard in {label}")
