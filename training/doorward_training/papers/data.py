"""Virtual people, each a face paired with a voice, and their recordings in the paper's conditions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.media.arrays import Floats, Grey
from doorward.speech.encoder import waveform_windows
from doorward.vision.align import CropGeometry
from doorward_training import imaging
from doorward_training.papers import archive
from doorward_training.papers.protocol import (
    FACE_CONDITIONS,
    VOICE_CONDITIONS,
    Indices,
    Recordings,
    Split,
    Take,
    by_recording,
    by_session,
)
from doorward_training.sound.mixing import add_noise
from doorward_training.sound.recordings import Pcm, to_floats

SIZE = 128
VIEW = CropGeometry(SIZE, 52, 50)
"""About the box that OpenCV's face detector, which the paper used, draws."""
WINDOW = 2000
"""125 ms."""
MOST_DEGREES = 45
CLIPS = ("speech", "training_noise", "test_noise")


@dataclass(frozen=True, eq=False)
class Data:
    """People are numbered from 0, the users first."""

    users: int
    crops: Grey
    landmarks: Floats
    """In each crop."""
    face_people: Indices
    sessions: NDArray[np.str_]
    """Of each crop."""
    speech: list[Pcm]
    """Without its silences."""
    voice_people: Indices
    training_noise: list[Pcm]
    test_noise: list[Pcm]

    def save(self, path: Path) -> None:
        arrays = dict(vars(self))
        for name in CLIPS:
            arrays |= archive.joined(name, arrays[name])
        archive.save(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Data":
        arrays = archive.load(path)
        fields: dict[str, Any] = {name: archive.parted(name, arrays) for name in CLIPS}
        return cls(**{**arrays, **fields, "users": int(arrays["users"])})

    def split(self, seed: int) -> Split:
        return self._split(by_recording(self.face_people, seed), seed)

    def split_by_lighting(self, seed: int) -> Split | None:
        """The faces are split by their manifest's `session`. None unless every user has several."""
        parts = by_session(self.face_people, self.sessions, self.users, seed)
        return None if parts is None else self._split(parts, seed)

    def face(self, take: Take) -> Grey:
        return transformed(self.crops[take.recording], take)

    def voice(self, take: Take, training: bool = False) -> Floats:
        return self.noisy(to_floats(self.speech[take.recording]), take, training)

    def noisy(self, samples: Floats, take: Take, training: bool = False, offset_db: float = 0.0) -> Floats:
        snr_db = list(VOICE_CONDITIONS.values())[take.condition]
        if snr_db is None:
            return samples
        rng = np.random.default_rng([take.recording, take.variant])
        clips = self.training_noise if training else self.test_noise
        clip = clips[rng.integers(len(clips))]
        return add_noise(samples, to_floats(np.roll(clip, rng.integers(len(clip)))), snr_db + offset_db)

    def _split(self, face_parts: Indices, seed: int) -> Split:
        voices = Recordings(self.voice_people, by_recording(self.voice_people, seed), self.users)
        return Split(Recordings(self.face_people, face_parts, self.users), voices)


def transformed(grey: Grey, take: Take) -> Grey:
    """The take's change of lighting or rotation, on any picture of its face."""
    condition = FACE_CONDITIONS[take.condition]
    if condition == "unchanged":
        return grey
    rng = np.random.default_rng([take.recording, take.variant])
    if condition == "lighting":
        return imaging.relight(grey, rng)
    return imaging.rotate(grey, rng.uniform(-MOST_DEGREES, MOST_DEGREES))


def window_at(samples: Floats, position: float, size: int) -> Floats:
    start = int(position * max(len(samples) - size, 0))
    return waveform_windows(samples[start : start + size], size)[0]
