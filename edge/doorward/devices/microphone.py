"""A PortAudio microphone."""

import math
import queue
import threading

import numpy as np
import soxr

from doorward.devices import portaudio
from doorward.devices.feed import SensorFeed
from doorward.devices.sensor_buffer import SILENT_SECONDS, SensorBuffer
from doorward.errors import DeviceError
from doorward.media.arrays import Floats
from doorward.media.captured import Sound
from doorward.media.sound import RATE

QUEUED_BLOCKS = 100
LATE_SECONDS = 1.0
DRIFT = 1.01
MUTED_SECONDS = 5.0
MUTED = "the microphone is muted: it delivers only zeros. Check its mute switch, and its gain in alsamixer"


class SampleClock:
    """Times blocks by counting samples: a block that is delivered late was not captured late."""

    def __init__(self) -> None:
        self._next = -math.inf

    def place(self, seconds: float, arrived: float, lost: bool) -> tuple[float, bool]:
        """When a block began, and whether sound is missing before it."""
        latest = arrived - seconds
        gap = lost or latest - self._next > LATE_SECONDS
        start = latest if gap else min(latest, self._next)
        self._next = start + seconds * DRIFT  # a slow sound clock must not fall behind for good
        return start, gap


class MuteDetector:
    """A working microphone has noise of its own, so samples that never change mean that it is muted."""

    def __init__(self) -> None:
        self._flat_seconds = 0.0

    def muted(self, block: Floats, seconds: float) -> bool:
        """`block` has a column for each channel."""
        self._flat_seconds = 0.0 if np.ptp(block, axis=0).any() else self._flat_seconds + seconds
        return self._flat_seconds >= MUTED_SECONDS


class Microphone(SensorFeed):
    sensor = "microphone"

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._reopen = threading.Event()
        self._mute = MuteDetector()

    def reopen(self) -> None:
        """Close the stream for a moment, which lets PortAudio list the devices afresh."""
        self._reopen.set()

    def capture(self, sensors: SensorBuffer) -> None:
        blocks: queue.Queue[tuple[bytes, float, bool]] = queue.Queue(QUEUED_BLOCKS)
        dropped = False

        def enqueue(data: bytes, _frames: int, _times: object, overflow: int) -> tuple[None, int]:
            nonlocal dropped
            try:
                blocks.put_nowait((data, sensors.clock(), dropped or bool(overflow)))
                dropped = False
            except queue.Full:
                dropped = True
            return None, 0

        self._reopen.clear()
        with portaudio.stream(self._name, "input", stream_callback=enqueue) as (stream, rate, channels):
            # The higher qualities hold back tens of milliseconds, which the visitor would wait for.
            resampler = soxr.ResampleStream(rate, RATE, 1, quality="MQ")
            timeline, latency = SampleClock(), stream.get_input_latency()
            power, gap = np.zeros(channels), False
            while not (self.stopping.is_set() or self._reopen.is_set()):
                try:
                    data, arrived, lost = blocks.get(timeout=SILENT_SECONDS)
                except queue.Empty:
                    raise DeviceError(f"the microphone {self._name!r} stopped sending sound") from None
                block = np.frombuffer(data, np.int16).reshape(-1, channels) * np.float32(2**-15)
                # Only a warning: a noise gate gives zeros too, until someone speaks.
                sensors.warn(self.sensor, MUTED if self._mute.muted(block, len(block) / rate) else None)
                # Many sound cards wire up one channel of two. The first is kept unless it is far quieter.
                power += 0.02 * (block.var(axis=0) - power)
                samples = block[:, -1 if power[-1] > 10 * power[0] else 0]
                start, missing = timeline.place(len(block) / rate, arrived - latency, lost)
                gap |= missing
                end = start + len(block) / rate
                if len(samples := resampler.resample_chunk(np.ascontiguousarray(samples))):
                    sensors.put(sound=Sound(samples, end - (len(samples) + resampler.delay()) / RATE, gap))
                    gap = False
