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

from doorward.devices import portaudio
from doorward.devices.feed import STOP_SECONDS
from doorward.devices.sensor_buffer import Clock
from doorward.media.arrays import Floats
from doorward.media.sound import RATE
from doorward.speech.echo import ECHO_SECONDS

CLIPS = Path(__file__).parent / "voice"
GAP_SECONDS = 0.04
SLACK_SECONDS = 3.0
"""How much longer than its own length an utterance may take, with the opening of the device."""
STUCK = "the speaker is stuck: it did not finish speaking. Replug it, and restart doorward if this stays"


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
        self.spoken: Floats | None = None
        """The samples of the last thing said aloud."""
        self.problem: str | None = None

    def say(self, words: Sequence[str]) -> None:
        self.quiet_since = self.clock()

    @contextmanager
    def running(self) -> Iterator[None]:
        yield


class Loudspeaker(Speaker):
    """Plays on its own thread. If it fails or hangs, the prompt is still shown, and can still be answered.

    Each utterance has a deadline. The door listens from then on whatever the device does, so nothing is
    played after it: the door would take its own late voice for the reply.
    """

    def __init__(
        self, name: str, volume: float, on_failure: Callable[[], None], clock: Clock = time.monotonic
    ) -> None:
        super().__init__(clock)
        self._name, self._volume, self._on_failure = name, volume, on_failure
        self._changed = threading.Condition()
        self._next: tuple[Floats, float] | None = None
        self._deadline = math.inf  # of what is being played
        self._stopping = False

    @property
    def problem(self) -> str | None:
        return STUCK if self._stuck() else self._problem

    @problem.setter
    def problem(self, problem: str | None) -> None:
        self._problem = problem

    def say(self, words: Sequence[str]) -> None:
        samples = render(words)
        with self._changed:
            if self._stuck():
                self._next, self.spoken, self.quiet_since = None, None, self.clock()
                return
            deadline = self.clock() + len(samples) / RATE + SLACK_SECONDS
            self._next, self.quiet_since = (samples, deadline), deadline + ECHO_SECONDS
            self.spoken = samples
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

    def _stuck(self) -> bool:
        return self.clock() > self._deadline

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._next or self._stopping)
                if self._stopping or not self._next:
                    return
                (samples, self._deadline), self._next = self._next, None
            latency, failure = 0.0, None
            try:
                latency = self._play(samples)
            except Exception as error:  # if this thread ended, the door would never speak again
                failure = f"the speaker failed: {error}"
                self._on_failure()
            with self._changed:
                self.problem = failure or (STUCK if self._stuck() else None)
                self._deadline = math.inf
                if not self._next:
                    self.quiet_since = self.clock() + latency + ECHO_SECONDS

    def _play(self, samples: Floats) -> float:
        """Gives the output's latency, for which the sound may go on."""
        with portaudio.stream(self._name, "output") as (stream, rate, channels):
            samples = soxr.resample(samples, RATE, rate) * (self._volume * 32767)
            frames = samples.astype(np.int16).repeat(channels).reshape(-1, channels)
            for start in range(0, len(frames), rate // 10):
                if self._next or self._stopping or self._stuck():
                    break
                stream.write(frames[start : start + rate // 10].tobytes())
            latency = stream.get_output_latency()
            stream.stop_stream()
            return latency
