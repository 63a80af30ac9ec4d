"""The usable views and speech in what was given for an enrolment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from doorward import files, media, sampling, video
from doorward.arrays import Floats
from doorward.errors import InputError
from doorward.files import Source
from doorward.sampling import Embedder, Given, Look
from doorward.speech.utterance import CLIPPED, Utterance

VIDEO_LOOKS_PER_SECOND = 2
LOOKS_PER_VIDEO = 12
CROWDED_SHARE = 0.2
"""A video is refused if more of its frames than this show a second person."""
CLIP_SECONDS = 8
SHORT_SECONDS = 1.2
"""Less speech than this, such as one digit, says little about a voice: it is joined to the next."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Clip:
    label: str
    vector: Floats
    samples: Floats
    speech_seconds: float


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most `most` of them, taken evenly."""
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(most, len(items)))]


class Gathered:
    """Raises for the first file that can't be used. What is merely poor is left out, and named in `notes`."""

    def __init__(
        self,
        embedder: Embedder,
        faces: Given | Sequence[Given],
        voices: Given | Sequence[Given],
        videos: Source | Sequence[Source],
    ) -> None:
        self.looks: list[Look] = []
        self.clips: list[Clip] = []
        self.notes: list[str] = []
        self._embedder = embedder
        self._short: list[tuple[str, Utterance]] = []
        photos = sampling.labelled(faces, "photo", files.IMAGE_ENDINGS)
        recordings = sampling.labelled(voices, "recording", files.SOUND_ENDINGS)
        for label, source in sampling.labelled(videos, "video", files.VIDEO_ENDINGS):
            if isinstance(source, np.ndarray):
                raise InputError(f"{label} must be a file. Give frames in memory as faces")
            self._video(source)
            if not recordings or video.has_sound(source):
                self._recording(label, source)
        for label, given in photos:
            self._photo(label, given)
        for label, given in recordings:
            self._recording(label, given)
        self._join_short()

    def _photo(self, label: str, given: Given) -> None:
        grey = sampling.pixels(label, given)
        faces = sampling.subjects(self._embedder.finder.find(grey))
        if not faces:
            raise sampling.no_face(label)
        if len(faces) > 1:
            raise InputError(f"{label} shows {len(faces)} faces. Crop it to the one person")
        self._keep([self._embedder.look(label, grey, faces[0])], label)

    def _video(self, source: Source) -> None:
        looks, crowded = [], 0
        for time, grey in video.read_frames(source, VIDEO_LOOKS_PER_SECOND):
            faces = sampling.subjects(self._embedder.finder.find(grey))
            crowded += len(faces) > 1
            if len(faces) == 1:
                looks.append(self._embedder.look(f"{source} at {max(0, time):.1f} s", grey, faces[0]))
        if crowded > CROWDED_SHARE * (crowded + len(looks)):
            raise InputError(f"{source} shows two or more faces. Film the one person alone")
        if not looks:
            raise sampling.no_face(str(source))
        self._keep(looks, str(source))

    def _keep(self, looks: list[Look], label: str) -> None:
        good = [look for look in looks if look.advice is None]
        self.looks += spread(good, LOOKS_PER_VIDEO)
        if not good:
            self.notes.append(f"{label} is too poor to use ({looks[0].advice})")

    def _recording(self, label: str, given: Given) -> None:
        hear = self._embedder.listener.hear
        whole = hear(sampling.sound(label, given))
        if whole.embedding is None:
            raise sampling.no_speech(label)
        # In parts, so that a change of speaker shows and long pauses aren't stored.
        count = math.ceil(len(whole.samples) / media.RATE / CLIP_SECONDS)
        if count == 1:
            self._add(label, whole)
            return
        for number, part in enumerate(np.array_split(whole.samples, count)):
            self._add(f"{label} from {whole.start + number * len(part) / media.RATE:.0f} s", hear(part))

    def _add(self, label: str, heard: Utterance) -> None:
        if heard.advice == CLIPPED:
            self.notes.append(f"{label} is too poor to use ({CLIPPED})")
        elif heard.speech_seconds >= SHORT_SECONDS:
            self._clip(label, heard)
        elif heard.embedding is not None:
            self._short.append((label, heard))
            if sum(short.speech_seconds for _, short in self._short) >= 2 * SHORT_SECONDS:
                self._join_short()

    def _join_short(self) -> None:
        short, self._short = self._short, []
        if not short:
            return
        heard = self._embedder.listener.hear(np.concatenate([utterance.samples for _, utterance in short]))
        if heard.embedding is not None:
            self._clip(short[0][0] + (f" to {short[-1][0]}" if len(short) > 1 else ""), heard)

    def _clip(self, label: str, heard: Utterance) -> None:
        self.clips.append(Clip(label, sampling.voice_vector(heard), heard.samples, heard.speech_seconds))
