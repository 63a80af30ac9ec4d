"""A staged person: a still photo that sways and talks, and a voice joined from clips of single digits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from doorward.errors import InputError
from doorward.media.arrays import Floats, Grey
from doorward.media.files import SOUND_ENDINGS, within
from doorward.media.sound import RATE, read_sound

GAP = RATE // 8
SWAY = 4
BLINK_SECONDS, BLINK_EVERY_SECONDS = 0.25, 2.3
STEP = RATE // 100


def trim(samples: Floats) -> Floats:
    """Cut off what is 35 dB below the loudest 10 ms, at both ends."""
    power = np.square(samples[: len(samples) // STEP * STEP]).reshape(-1, STEP).mean(axis=1)
    loud = np.flatnonzero(power >= power.max() * 10**-3.5)
    return samples[max(0, loud[0] - 1) * STEP : (loud[-1] + 2) * STEP]


@dataclass(frozen=True, eq=False)
class DigitVoice:
    """`takes[digit]` are that digit's clips. The first half of them enrol, and the others answer prompts."""

    takes: Sequence[Sequence[Floats]]

    @classmethod
    def read(cls, folder: Path) -> "DigitVoice":
        """From files named `<digit>_<take>`."""
        paths = within(folder, SOUND_ENDINGS)
        takes = [[trim(read_sound(path)) for path in paths if path.name[:2] == f"{d}_"] for d in range(10)]
        if min(map(len, takes)) < 2:
            raise InputError(
                f"{folder} needs at least two clips of each digit, named like 7_0.wav and 7_1.wav"
            )
        return cls(takes)

    def say(self, digits: str) -> Floats:
        """Which takes are used follows from the digits, so a reply can be repeated exactly."""
        choices = [self.takes[int(digit)][len(self.takes[int(digit)]) // 2 :] for digit in digits]
        return _join([takes[(int(digits) + place) % len(takes)] for place, takes in enumerate(choices)])

    def enrolment(self) -> list[Floats]:
        """Strings of five digits."""
        return [
            _join([self.takes[int(digit)][take] for digit in digits])
            for take in range(min(map(len, self.takes)) // 2)
            for digits in ("47190", "28536")
        ]


def _join(clips: Sequence[Floats]) -> Floats:
    gap = np.zeros(GAP, np.float32)
    return np.concatenate([part for clip in clips for part in (gap, clip)][1:])


@dataclass(frozen=True, eq=False)
class Actor:
    """`dataclasses.replace` makes the impostors: another voice, none, one pose, or a fixed `recording`."""

    poses: Sequence[Grey]
    """The scene, with the mouth from shut to wide open."""
    photos: Sequence[Grey]
    """To enrol from."""
    voice: DigitVoice | None
    recording: str | None = None
    """Digits to say whatever the prompt is."""
    blinking: Grey | None = None
    """The first pose with its eyes shut. An actor with one pose is a photo, and never shows it."""

    def reply(self, digits: str) -> Floats:
        return self.voice.say(self.recording or digits) if self.voice else np.zeros(0, np.float32)

    def frame(self, time: float = 0.0, opening: float = 0.0) -> Grey:
        pose = self.poses[round(opening * (len(self.poses) - 1))]
        due = time % BLINK_EVERY_SECONDS > BLINK_EVERY_SECONDS - BLINK_SECONDS
        if due and not opening and self.blinking is not None and len(self.poses) > 1:
            pose = self.blinking
        x, y = round(SWAY * math.sin(1.3 * time)), round(SWAY / 2 * math.sin(2.1 * time))
        return np.roll(pose, (y, x), (0, 1))


def mouth_opening(samples: Floats, seconds: float) -> float:
    """From 0 to 1: how far the mouth is open at a moment of this speech."""
    middle = round(seconds * RATE)
    near = samples[max(0, middle - 2 * STEP) : max(0, middle + 2 * STEP)]
    if not len(near):
        return 0.0
    return min(1.0, float(np.sqrt(np.square(near).mean() / (2 * np.square(samples).mean()))))
