"""The usable views and speech in what was given for an enrolment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from doorward.door.wording import words
from doorward.enrolment import sharpness
from doorward.errors import InputError
from doorward.identity import sampling
from doorward.identity.sampling import Embedder, FaceSample, MediaInput
from doorward.media import files, video
from doorward.media.arrays import Floats
from doorward.media.files import Source
from doorward.media.sound import RATE
from doorward.speech.advice import SpeechAdvice
from doorward.speech.utterance import Utterance

VIDEO_LOOKS_PER_SECOND = 2
LOOKS_PER_VIDEO = 12
CROWDED_SHARE = 0.2
"""A video is refused if more of its frames than this show a second person."""
MOST_LOOKS, MOST_CLIPS = 240, 90
"""No more are held at once, however much is given."""
CLIP_SECONDS = 8
TRIMMED_SECONDS = 4 * CLIP_SECONDS
"""A recording up to this length is first heard whole, to cut it to its speech."""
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


class Thinned(Generic[T]):
    """Holds at most `most` items, taken evenly from a stream of unknown length."""

    def __init__(self, most: int) -> None:
        self.items: list[T] = []
        self._most, self._stride, self._offered = most, 1, 0

    def offer(self, item: T) -> None:
        if self._offered % self._stride == 0:
            self.items.append(item)
        self._offered += 1
        if len(self.items) > self._most:
            self.items, self._stride = self.items[::2], 2 * self._stride


class UsableSamples:
    """Raises for the first file that can't be used. What is merely poor is left out, and named in `notes`."""

    def __init__(
        self,
        embedder: Embedder,
        faces: MediaInput | Sequence[MediaInput],
        voices: MediaInput | Sequence[MediaInput],
        videos: Source | Sequence[Source],
        no_voice: bool = False,
    ) -> None:
        self.notes: list[str] = []
        self._embedder = embedder
        self._looks, self._clips = Thinned[FaceSample](MOST_LOOKS), Thinned[Clip](MOST_CLIPS)
        self._short: list[tuple[str, Utterance]] = []
        photos = sampling.labelled(faces, "photo", files.IMAGE_ENDINGS)
        recordings = sampling.labelled(voices, "recording", files.SOUND_ENDINGS)
        if no_voice and recordings:
            raise InputError("an enrolment without a voice takes no recordings")
        soundtracks = []
        # Pictures come first, since their decoders need the most memory.
        for label, source in sampling.labelled(videos, "video", files.VIDEO_ENDINGS):
            if isinstance(source, np.ndarray):
                raise InputError(f"{label} must be a file. Give frames in memory as faces")
            self._video(source)
            if not no_voice and (not recordings or video.has_sound(source)):
                soundtracks.append((label, source))
        for label, given in photos:
            self._photo(label, given)
        for label, given in (*soundtracks, *recordings):
            self._recording(label, given)
        self._join_short()
        self.looks, self.clips = self._looks.items, self._clips.items

    def _photo(self, label: str, given: MediaInput) -> None:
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

    def _keep(self, looks: list[FaceSample], label: str) -> None:
        good = [look for look in looks if look.advice is None and sharpness.is_sharp(look.portrait)]
        for look in spread(good, LOOKS_PER_VIDEO):
            self._looks.offer(look)
        if not good:
            self.notes.append(f"{label} is too poor to use ({words(looks[0].advice) or sharpness.BLURRED})")

    def _recording(self, label: str, given: MediaInput) -> None:
        hear = self._embedder.listener.hear
        samples, start = sampling.sound(label, given), 0.0
        if len(samples) <= TRIMMED_SECONDS * RATE:
            whole = hear(samples)
            if whole.embedding is None:
                raise sampling.no_speech(label)
            if len(whole.samples) <= CLIP_SECONDS * RATE:
                self._add(label, whole)
                return
            samples, start = whole.samples, whole.start
        # In parts, so that a change of speaker shows and long pauses aren't stored.
        spoken = False
        for number, part in enumerate(np.array_split(samples, math.ceil(len(samples) / RATE / CLIP_SECONDS))):
            heard = hear(part)
            spoken |= heard.embedding is not None
            self._add(f"{label} from {start + number * len(part) / RATE:.0f} s", heard)
        if not spoken:
            raise sampling.no_speech(label)

    def _add(self, label: str, heard: Utterance) -> None:
        if heard.advice is SpeechAdvice.CLIPPED:
            self.notes.append(f"{label} is too poor to use ({words(heard.advice)})")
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
        self._clips.offer(
            Clip(label, sampling.voice_vector(heard), heard.samples.copy(), heard.speech_seconds)
        )
