"""A staged person: a still photo that sways and talks, and a voice joined from clips of single digits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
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

    def say(self, digits: str, pause_seconds: float = 0.0) -> Floats:
        """Which takes are used follows from the digits, so a reply can be repeated exactly.

        The pause comes halfway.
        """
        choices = [self.takes[int(digit)][len(self.takes[int(digit)]) // 2 :] for digit in digits]
        clips = [takes[(int(digits) + place) % len(takes)] for place, takes in enumerate(choices)]
        clips[len(clips) // 2] = np.pad(clips[len(clips) // 2], (round(pause_seconds * RATE), 0))
        return _join(clips)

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
class Manner:
    """How someone answers."""

    reaction_seconds: float = 0.4
    """From the prompt's last sample to the reply's first. It is negative for one who cuts in."""
    pause_seconds: float = 0.0
    filler: Floats | None = None
    """A word that is said before the digits."""


@dataclass(frozen=True, eq=False)
class Setting:
    """A backdrop that stays still while the actor moves before it."""

    backdrop: Grey
    outline: Floats
    """For each pixel of a pose, how much of it is the actor: from 0 to 1."""
    place: Callable[[float], float] = lambda _: 0.5
    """Where the actor is at a time, as a share of the picture's width."""

    def show(self, pose: Grey, time: float, right: int = 0, down: int = 0) -> Grey:
        (height, width), frame = pose.shape, self.backdrop.copy()
        left = round(self.place(time) * frame.shape[1] - width / 2) + right
        top = (frame.shape[0] - height) // 2 + down
        rows = slice(max(0, -top), max(0, frame.shape[0] - top))
        columns = slice(max(0, -left), max(0, frame.shape[1] - left))
        actor, share = pose[rows, columns], self.outline[rows, columns]
        if actor.size:
            behind = frame[max(0, top) :, max(0, left) :][: actor.shape[0], : actor.shape[1]]
            behind[:] = cv2.blendLinear(actor, behind, share, 1 - share)
        return frame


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
    manner: Manner = Manner()
    setting: Setting | None = None

    def reply(self, digits: str) -> Floats:
        if not self.voice:
            return np.zeros(0, np.float32)
        said, filler = self.voice.say(self.recording or digits, self.manner.pause_seconds), self.manner.filler
        return said if filler is None else _join([filler * (np.abs(said).max() / np.abs(filler).max()), said])

    def picture(self, time: float, reply: Floats, seconds: float) -> Grey:
        """The frame at `time`, which is `seconds` into the actor's last reply."""
        return self.frame(time, mouth_opening(reply, seconds))

    def frame(self, time: float = 0.0, opening: float = 0.0) -> Grey:
        pose = self.poses[round(opening * (len(self.poses) - 1))]
        due = time % BLINK_EVERY_SECONDS > BLINK_EVERY_SECONDS - BLINK_SECONDS
        if due and not opening and self.blinking is not None and len(self.poses) > 1:
            pose = self.blinking
        x, y = round(SWAY * math.sin(1.3 * time)), round(SWAY / 2 * math.sin(2.1 * time))
        return self.setting.show(pose, time, x, y) if self.setting else np.roll(pose, (y, x), (0, 1))


def mouth_opening(samples: Floats, seconds: float) -> float:
    """From 0 to 1: how far the mouth is open at a moment of this speech."""
    middle = round(seconds * RATE)
    near = samples[max(0, middle - 2 * STEP) : max(0, middle + 2 * STEP)]
    if not len(near):
        return 0.0
    return min(1.0, float(np.sqrt(np.square(near).mean() / (2 * np.square(samples).mean()))))
