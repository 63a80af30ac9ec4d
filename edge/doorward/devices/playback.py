"""Files in place of the camera and the microphone, played once at their real pace."""

import itertools
import threading
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from doorward.devices.camera import prepare
from doorward.devices.feed import SensorFeed
from doorward.devices.sensor_buffer import SensorBuffer
from doorward.media import video
from doorward.media.arrays import Grey
from doorward.media.captured import Frame, Sound
from doorward.media.files import IMAGE_ENDINGS
from doorward.media.photo import read_image
from doorward.media.sound import RATE, read_sound
from doorward.settings import CameraSettings

BLOCK = RATE // 50
TAIL_SECONDS = 2.5
"""After its end a file gives its last frame, or silence. This is long enough for the last decision."""


class Playback(SensorFeed):
    """A file that can't be read is refused on construction."""

    def __init__(self) -> None:
        super().__init__()
        self.ended = threading.Event()

    @abstractmethod
    def play(self, sensors: SensorBuffer, start: float) -> None: ...

    def capture(self, sensors: SensorBuffer) -> None:
        if self.ended.is_set():  # it broke off midway, and the fault has been reported
            self.stopping.wait()
            return
        try:
            self.play(sensors, sensors.clock())
        finally:
            self.ended.set()

    def reach(self, sensors: SensorBuffer, moment: float, end: float) -> bool:
        """Wait for `moment`. False if stopped."""
        if moment > end + TAIL_SECONDS:
            self.ended.set()
        return not self.stopping.wait(max(0, moment - sensors.clock()))


class FileCamera(Playback):
    sensor = "camera"

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__()
        self._settings, path = settings, Path(settings.source)
        self._frames: Iterator[tuple[float, Grey]]
        if path.suffix.lower() in IMAGE_ENDINGS:
            self._frames = iter([(0.0, read_image(path))])
        else:
            frames = video.read_frames(path, settings.fps)
            self._frames = itertools.chain([next(frames)], frames)

    def play(self, sensors: SensorBuffer, start: float) -> None:
        for time, image in self._frames:
            grey, end = prepare(image, self._settings), start + time
            if not self.reach(sensors, end, end):
                return
            sensors.put(Frame(grey, end))
        for moment in itertools.count(end + 1 / self._settings.fps, 1 / self._settings.fps):
            if not self.reach(sensors, moment, end):
                return
            sensors.put(Frame(grey, moment))


class FileMicrophone(Playback):
    sensor = "microphone"

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._samples = read_sound(path)

    def play(self, sensors: SensorBuffer, start: float) -> None:
        for first in itertools.count(0, BLOCK):
            block = self._samples[first : first + BLOCK]
            sound = Sound(np.pad(block, (0, BLOCK - len(block))), start + first / RATE)
            if not self.reach(sensors, sound.end, start + len(self._samples) / RATE):
                return
            sensors.put(sound=sound)
