"""A camera's own microphone: the sound of its stream, on one clock with the picture."""

import math

import av
import numpy as np

from doorward.devices.feed import SensorFeed
from doorward.devices.microphone import DRIFT, LATE_SECONDS, MuteDetector
from doorward.devices.sensor_buffer import SensorBuffer
from doorward.devices.stream import Stream, StreamCamera
from doorward.errors import DeviceError
from doorward.media.captured import Sound
from doorward.media.sound import RATE

SKEW_SECONDS = 0.5
"""A track is dated back by at most this to meet the other. More is taken for a fault in the time stamps."""
GAP_SECONDS = 0.25
"""A jump this long in the sound's time stamps is lost sound. Cameras' stamps jitter by less."""
MUTED = "the camera's stream carries only silence. Turn the microphone on in the camera's own settings"
NO_SOUND = "the stream at microphone.source carries no sound. Turn on G.711 or AAC in the camera's settings"


class StreamClock:
    """Turns a stream's time stamps into the door's time, keeping what was captured together at one time.

    The quickest delivery so far sets the offset, so nothing is dated after its arrival.
    """

    def __init__(self) -> None:
        self._tracks: dict[str, tuple[float, float]] = {}  # each one's offset, and its last arrival

    def place(self, track: str, stamp: float, arrived: float) -> float:
        offset, before = self._tracks.get(track, (math.inf, arrived))
        offset += (DRIFT - 1) * (arrived - before)  # a slow clock must not fall behind for good
        if not 0 < arrived - stamp - offset <= LATE_SECONDS:
            offset = arrived - stamp
        self._tracks[track] = offset, arrived
        return stamp + max(offset - SKEW_SECONDS, min(shared for shared, _ in self._tracks.values()))


class _SoundTrack:
    """Serves one connection."""

    def __init__(self, sensors: SensorBuffer, clock: StreamClock) -> None:
        self._sensors, self._clock = sensors, clock
        self._resampler, self._mute = av.AudioResampler("flt", "mono", RATE), MuteDetector()
        self._stamp = self._end = -math.inf  # of the last sample, on the stream's clock and the door's

    def deliver(self, frame: av.AudioFrame) -> None:
        now = self._sensors.clock()
        stamp = (now if frame.time is None else frame.time) + frame.samples / frame.sample_rate
        jump = stamp - frame.samples / frame.sample_rate - self._stamp
        end = self._clock.place("sound", stamp, now)
        if not (parts := [part.to_ndarray()[0] for part in self._resampler.resample(frame)]):
            return
        samples = np.concatenate(parts, dtype=np.float32)
        seconds = len(samples) / RATE
        gap = abs(jump) > GAP_SECONDS or end - seconds - self._end > LATE_SECONDS
        self._stamp, self._end = stamp, end
        self._sensors.warn("microphone", MUTED if self._mute.muted(samples[:, None], seconds) else None)
        self._sensors.put(sound=Sound(samples, end - seconds, gap))


class StreamMicrophone(SensorFeed):
    """The sound of a stream whose picture is not used."""

    sensor = "microphone"

    def __init__(self, source: str) -> None:
        super().__init__()
        self._stream = Stream(source, "microphone")

    def capture(self, sensors: SensorBuffer) -> None:
        sound = _SoundTrack(sensors, StreamClock())
        with self._stream.opened() as container:
            if not container.streams.audio:
                raise DeviceError(NO_SOUND)
            for frame in self._stream.frames(container, container.streams.audio[0]):
                if self.stopping.is_set():
                    return
                assert isinstance(frame, av.AudioFrame)
                sound.deliver(frame)


class StreamCameraWithSound(StreamCamera):
    """Both sensors over one connection. The picture goes on if the stream has no sound."""

    def capture(self, sensors: SensorBuffer) -> None:
        try:
            self._capture(sensors)
        except DeviceError as error:
            sensors.fail("microphone", str(error))
            raise

    def _capture(self, sensors: SensorBuffer) -> None:
        clock, seen = StreamClock(), -math.inf
        sound = _SoundTrack(sensors, clock)
        with self.stream.opened() as container:
            if not container.streams.audio:
                sensors.fail("microphone", NO_SOUND)
            audio = list(container.streams.audio)[:1]
            for frame in self.stream.frames(container, self.video_of(container), *audio):
                if self.stopping.is_set():
                    return
                if isinstance(frame, av.AudioFrame):
                    sound.deliver(frame)
                    continue
                now = sensors.clock()
                time = now if frame.time is None else clock.place("picture", frame.time, now)
                if time > seen and self.is_due(time):
                    seen = time
                    self.deliver(sensors, self.grey(frame), time)
