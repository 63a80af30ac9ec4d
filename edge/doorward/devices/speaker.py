"""The door's voice."""

import functools
import math
import threading
import time
import wave
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soxr

from doorward.arrays import Floats
from doorward.devices import portaudio
from doorward.devices.feed import STOP_SECONDS
from doorward.devices.senses import RATE, Clock
from doorward.errors import DeviceError

CLIPS = Path(__file__).parent / "voice"
GAP_SECONDS = 0.08
ECHO_SECONDS = 0.15


@functools.cache
def _clip(word: str) -> Floats:
    with wave.open(str(CLIPS / f"{word}.wav")) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") * np.float32(2**-15)


def render(words: Sequence[str]) -> Floats:
    gap = np.zeros(int(GAP_SECONDS * RATE), np.float32)
    return np.concatenate([part for word in words for part in (gap, _clip(word))])


class Speaker:
    """A silent one, for doors that show the prompt on a screen. The others build on it."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self.clock = clock
        self.quiet_since = -math.inf
        self.problem: str | None = None

    def say(self, words: Sequence[str]) -> None:
        self.quiet_since = self.clock()

    @contextmanager
    def running(self) -> Iterator[None]:
        yield


class Loudspeaker(Speaker):
    """Plays on its own thread. If it fails, the prompt is still shown, and still has to be answered."""

    def __init__(self, name: str, volume: float, on_failure: Callable[[], None]) -> None:
        super().__init__()
        self._name, self._volume, self._on_failure = name, volume, on_failure
        self._changed = threading.Condition()
        self._next: Sequence[str] = ()
        self._stopping = False

    def say(self, words: Sequence[str]) -> None:
        with self._changed:
            self._next, self.quiet_since = words, math.inf
            self._changed.notify()

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name="speaker", daemon=True)
        thread.start()
        try:
            yield
        finally:
            with self._changed:
                self._stopping = True
                self._changed.notify()
            thread.join(STOP_SECONDS)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._next or self._stopping)
                if self._stopping:
                    return
                words, self._next = self._next, ()
            latency = 0.0
            try:
                latency, self.problem = self._play(render(words)), None
            except (OSError, DeviceError) as error:
                self.problem = f"the speaker failed: {error}"
                self._on_failure()
            with self._changed:
                if not self._next:
                    self.quiet_since = self.clock() + latency + ECHO_SECONDS

    def _play(self, samples: Floats) -> float:
        """Gives the output's latency, for which the sound may go on."""
        with portaudio.stream(self._name, "output") as (stream, rate, channels):
            samples = soxr.resample(samples, RATE, rate) * (self._volume * 32767)
            frames = samples.astype(np.int16).repeat(channels).reshape(-1, channels)
            for start in range(0, len(frames), rate // 10):
                if self._next or self._stopping:
                    break
                stream.write(frames[start : start + rate // 10].tobytes())
            latency = stream.get_output_latency()
            stream.stop_stream()
            return latency
