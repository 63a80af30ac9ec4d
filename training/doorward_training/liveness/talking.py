"""Videos of people talking, as a door's camera and microphone might deliver them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from doorward.media import video
from doorward.media.arrays import Floats, Grey
from doorward.media.sound import RATE, read_sound
from doorward.vision.detect import FaceFinder
from doorward_training.liveness import camera
from doorward_training.liveness.clips import Frame

Rng = np.random.Generator


@dataclass(frozen=True)
class Take:
    frames: Sequence[tuple[float, Grey]]
    sound: Floats

    @classmethod
    def read(cls, path: Path) -> "Take":
        return cls(list(video.read_frames(path, per_second=60)), read_sound(path))

    def at(self, fps: float) -> "Take":
        """The frame nearest to each tick of a camera with this rate, and the tick as its time."""
        times = np.array([time for time, _ in self.frames])
        ticks = np.arange(times[0], times[-1], 1 / fps).tolist()
        return Take([(tick, self.frames[np.abs(times - tick).argmin()][1]) for tick in ticks], self.sound)

    def on_a_porch(self, rng: Rng) -> "Take":
        """Smaller, dimmer, grainy and unevenly timed; with echo and noise, and perhaps a telephone's band."""
        scale, light, grain = rng.uniform([0.55, 0.4, 1], [0.9, 1, 3]).tolist()
        frames = []
        for time, grey in self.frames:
            small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            picture = camera.capture(small * np.float32(light), grain, 80, rng)
            frames.append((time + rng.uniform(0, 0.025), picture))
        return Take(frames, _outdoors(self.sound, rng))

    def tracked(self, finder: FaceFinder) -> Iterator[Frame]:
        face = None
        for time, grey in self.frames:
            if face := (face and finder.follow(grey, face)) or next(iter(finder.find(grey)), None):
                yield grey, face, time


def _outdoors(sound: Floats, rng: Rng) -> Floats:
    decay_seconds, echo, snr_db, slope = rng.uniform([0.02, 0.1, 10, 0], [0.08, 0.8, 30, 0.8]).tolist()
    size = len(sound) + RATE
    response = rng.normal(size=RATE // 2) * np.exp(-np.arange(RATE // 2) / (decay_seconds * RATE))
    response *= echo / np.linalg.norm(response)
    response[0] = 1
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    heard = np.fft.rfft(sound, size) * np.fft.rfft(response, size)
    noise = np.fft.rfft(rng.normal(size=size)) / (hertz + 100) ** slope
    heard += noise * np.linalg.norm(heard) / np.linalg.norm(noise) / 10 ** (snr_db / 20)
    if rng.random() < 0.3:
        heard[(hertz < 200) | (hertz > 3700)] = 0
    return np.fft.irfft(heard, size)[: len(sound)].astype(np.float32)
