"""Where capture meets deciding: the newest frame and a bounded run of sound. Capture never waits here."""

import threading
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from doorward.media.captured import Frame, Sound

SENSORS = ("camera", "microphone")
SILENT_SECONDS = 1.5
"""A sensor that delivers nothing for this long is lost, even if its read never returns."""
QUEUED_SOUNDS = 256

Clock = Callable[[], float]


class SensorBuffer:
    """Any number of threads put; one takes."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self.clock = clock
        self.newest: Frame | None = None
        self._changed = threading.Condition()
        self._frame: Frame | None = None
        self._sounds: deque[Sound] = deque(maxlen=QUEUED_SOUNDS)
        self._last_sound: Sound | None = None
        self._overflowed = False
        self._waiting = False
        self._heard_from: dict[str, float] = {}
        self._errors: dict[str, str] = {}
        self._warnings: dict[str, str | None] = {}

    def put(self, frame: Frame | None = None, sound: Sound | None = None) -> None:
        with self._changed:
            if frame is not None:
                self._frame = self.newest = frame
                self._alive("camera")
            if sound is not None:
                self._overflowed |= len(self._sounds) == QUEUED_SOUNDS
                self._sounds.append(sound)
                self._last_sound = sound
                self._alive("microphone")
            self._changed.notify_all()

    def fail(self, sensor: str, why: str) -> None:
        """Mark a sensor as lost until it next delivers."""
        with self._changed:
            self._errors[sensor] = why

    def warn(self, sensor: str, why: str | None) -> None:
        """Report a sensor that delivers but seems not to work, or with None that it works again."""
        with self._changed:
            self._warnings[sensor] = why

    def take(self, timeout: float) -> tuple[Frame | None, list[Sound]]:
        """Wait for input. Gives the newest frame not yet taken, and all the sound since the last call."""
        with self._changed:
            self._waiting = True
            self._changed.notify_all()
            self._changed.wait_for(self._pending, timeout)
            self._waiting = False
            frame, sounds = self._frame, list(self._sounds)
            if self._overflowed:
                sounds[0] = Sound(sounds[0].samples, sounds[0].time, after_gap=True)
            self._frame, self._overflowed = None, False
            self._sounds.clear()
            return frame, sounds

    def settle(self, timeout: float) -> bool:
        """Wait until the taker has dealt with everything and is back for more."""
        with self._changed:
            return self._changed.wait_for(lambda: self._waiting and not self._pending(), timeout)

    def problems(self) -> dict[str, str]:
        """What is wrong with each sensor that isn't delivering."""
        with self._changed:
            now = self.clock()
            quiet = [s for s in SENSORS if now - self._heard_from.get(s, -np.inf) > SILENT_SECONDS]
            return {sensor: f"the {sensor} delivers nothing" for sensor in quiet} | self._errors

    def faults(self) -> dict[str, str]:
        """All that the owner should know: the `problems`, and the warnings, which stop no visit."""
        with self._changed:
            return {sensor: why for sensor, why in self._warnings.items() if why} | self.problems()

    def tried(self, sensor: str) -> bool:
        """Whether the sensor has either delivered or failed yet."""
        return sensor in self._heard_from or sensor in self._errors

    @property
    def level(self) -> float:
        """The newest sound's loudness, in dB below full scale."""
        sound = self._last_sound
        if sound is None or "microphone" in self.problems():
            return -100.0
        return 10 * float(np.log10(np.mean(np.square(sound.samples)) + 1e-10))

    def _alive(self, sensor: str) -> None:
        self._heard_from[sensor] = self.clock()
        self._errors.pop(sensor, None)

    def _pending(self) -> bool:
        return self._frame is not None or bool(self._sounds)
