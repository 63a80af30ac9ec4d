"""From manifests to `Data`: finds and crops the faces, and takes the silences out of the speech."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from tqdm import tqdm

from doorward.errors import InputError
from doorward.media.arrays import Floats, Grey
from doorward.media.photo import read_image
from doorward.media.sound import RATE, read_sound
from doorward.models.bundle import Bundle
from doorward.speech.silence import squeeze
from doorward.vision import align, detect
from doorward_training import manifest
from doorward_training.manifest import Sample
from doorward_training.papers.data import VIEW, Data
from doorward_training.papers.protocol import MIN_RECORDINGS
from doorward_training.sound import recordings
from doorward_training.sound.recordings import Pcm, to_pcm

MOST_RECORDINGS = 30
LEAST_SPEECH_SECONDS, MOST_SECONDS = 1, 15
LEAST_STRANGERS = 30
"""To calibrate a door's BNet on. The network never sees them."""
NOISE_CLIPS, NOISE_SECONDS = 40, 2
FACE_NEEDS = f"{MIN_RECORDINGS} pictures in which a face is found"
VOICE_NEEDS = f"{MIN_RECORDINGS} recordings with {LEAST_SPEECH_SECONDS} s of speech"

Item = TypeVar("Item")


class Picture(NamedTuple):
    crop: Grey
    landmarks: Floats
    session: str
    portrait: Grey


class Clip(NamedTuple):
    speech: Pcm
    whole: Pcm


def picture_reader(bundle: Bundle) -> Callable[[Sample], Picture]:
    finder = detect.FaceFinder.of(bundle)

    def read(sample: Sample) -> Picture:
        grey = read_image(sample.path)
        if not (faces := finder.find(grey)):
            raise InputError(f"no face was found in {sample.path}")
        face = detect.central(faces, grey.shape)
        crop, portrait = (align.crop(grey, face.landmarks, view) for view in (VIEW, align.PORTRAIT))
        return Picture(crop, align.placed(face.landmarks, VIEW), sample.session, portrait)

    return read


def read_clip(sample: Sample) -> Clip:
    whole = to_pcm(read_sound(sample.path)[: MOST_SECONDS * RATE])
    speech = squeeze(whole.astype(np.float32)).astype(np.int16)
    if len(speech) < LEAST_SPEECH_SECONDS * RATE:
        raise InputError(f"{sample.path} has less than {LEAST_SPEECH_SECONDS} s of speech")
    return Clip(speech, whole)


def by_person(sources: Sequence[Path], endings: Collection[str], seed: int) -> list[list[Sample]]:
    """Each person's files of one kind: those with the most first, and equals in a random order."""
    groups = defaultdict(list)
    for number, source in enumerate(dict.fromkeys(path.resolve() for path in sources)):
        for sample in manifest.read([source]):
            if sample.person and sample.path.suffix.lower() in endings:
                groups[number, sample.person].append(sample)
    people = [groups[key] for key in sorted(groups)]
    shuffled = [people[n] for n in np.random.default_rng(seed).permutation(len(people))]
    return sorted(shuffled, key=lambda samples: -min(len(samples), MOST_RECORDINGS))


def readable(samples: Sequence[Sample], read: Callable[[Sample], Item]) -> list[Item]:
    """At most 30, drawn at random. Files that can't be used are reported and left out."""

    def items() -> Iterator[Item]:
        for index in np.random.default_rng(0).permutation(len(samples)):
            try:
                yield read(samples[index])
            except InputError as error:
                tqdm.write(f"left out: {error}", sys.stderr)

    return list(islice(items(), MOST_RECORDINGS))


def usable(people: Iterable[list[Sample]], read: Callable[[Sample], Item], most: int) -> list[list[Item]]:
    """The recordings of the first `most` people who have enough of them."""
    candidates = (readable(samples, read) for samples in people if len(samples) >= MIN_RECORDINGS)
    found = islice((items for items in candidates if len(items) >= MIN_RECORDINGS), most)
    return list(tqdm(found, desc="reading", total=most, unit="person", disable=None))


def noises(sources: Sequence[Path], seed: int) -> tuple[list[Pcm], list[Pcm]]:
    """For training and for testing: the last session, or else every fifth file. White by default."""
    rng, length = np.random.default_rng(seed), NOISE_SECONDS * RATE
    if not sources:
        return [to_pcm(rng.normal(size=length))], [to_pcm(rng.normal(size=length))]
    clips = recordings.load(sources)
    if len(clips) < 2:
        raise InputError("the noise needs two files at least: one for training and one for testing")
    sessions = np.array([clip.session for clip in clips])
    test = sessions == max(sessions) if len(set(sessions)) > 1 else np.arange(len(clips)) % 5 == 0
    training_noise, test_noise = (
        [clips[n].samples[:length] for n in rng.permutation(np.flatnonzero(part))[:NOISE_CLIPS]]
        for part in (~test, test)
    )
    return training_noise, test_noise


def assemble(
    faces: list[list[Picture]], voices: list[list[Clip]], users: int, noise: tuple[list[Pcm], list[Pcm]]
) -> Data:
    """Person n has the nth face and the nth voice."""
    pictures = [picture for person in faces for picture in person]
    return Data(
        users=users,
        crops=np.stack([picture.crop for picture in pictures]),
        landmarks=np.stack([picture.landmarks for picture in pictures]),
        face_people=np.repeat(np.arange(len(faces)), [len(person) for person in faces]),
        sessions=np.array([picture.session for picture in pictures]),
        speech=[clip.speech for person in voices for clip in person],
        voice_people=np.repeat(np.arange(len(voices)), [len(person) for person in voices]),
        training_noise=noise[0],
        test_noise=noise[1],
    )


def check_strangers(count: int) -> None:
    if count < LEAST_STRANGERS:
        raise InputError(
            f"a safe threshold needs {LEAST_STRANGERS} strangers to calibrate on, each with "
            f"{FACE_NEEDS} and {VOICE_NEEDS}. There are {count}"
        )
