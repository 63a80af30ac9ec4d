"""A door's devices, put together from its settings."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from doorward.devices.address import may_hold_secret
from doorward.devices.camera import UsbCamera
from doorward.devices.feed import SensorFeed
from doorward.devices.microphone import Microphone
from doorward.devices.picamera import PiCamera
from doorward.devices.pins import GpioPins, Pins
from doorward.devices.playback import FileCamera, FileMicrophone, Playback
from doorward.devices.sensor_buffer import Clock, SensorBuffer
from doorward.devices.speaker import Loudspeaker, Speaker
from doorward.devices.stream import StreamCamera
from doorward.door.phrases import PROMPT_SECONDS
from doorward.errors import DeviceError
from doorward.media.captured import Frame, Sound
from doorward.media.files import SOUND_ENDINGS, VIDEO_ENDINGS
from doorward.settings import CameraSettings, Settings


@dataclass(frozen=True)
class Devices:
    """Nothing is opened until it is run."""

    feeds: Sequence[SensorFeed]
    speaker: Speaker
    pins: Pins
    clock: Clock = time.monotonic

    @classmethod
    def of(cls, settings: Settings, camera: str | None = None, microphone: str | None = None) -> "Devices":
        """`camera` and `microphone` override the settings. With a file for either, the pins are simulated."""
        eyes = _camera(replace(settings.camera, source=camera or settings.camera.source))
        source = microphone or settings.microphone.source
        speaker = Speaker()
        ears: SensorFeed
        if not _is_address(source) and (
            Path(source).is_file() or Path(source).suffix.lower() in SOUND_ENDINGS | VIDEO_ENDINGS
        ):
            ears = FileMicrophone(Path(source))
        else:
            ears = Microphone(source)
            if settings.speaker.device != "none":
                speaker = Loudspeaker(settings.speaker.device, settings.speaker.volume, ears.reopen)
        real = settings.lock.pin is not None and not any(isinstance(feed, Playback) for feed in (eyes, ears))
        return cls((eyes, ears), speaker, GpioPins(settings.lock) if real else Pins())

    @property
    def ended(self) -> bool:
        """Whether there are files among the sources, and all of them have been played."""
        files = [feed for feed in self.feeds if isinstance(feed, Playback)]
        return bool(files) and all(file.ended.is_set() for file in files)

    @contextmanager
    def sensing(self, sensors: SensorBuffer) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(self.speaker.running())
            for feed in self.feeds:
                stack.enter_context(feed.running(sensors))
            yield


def _camera(settings: CameraSettings) -> SensorFeed:
    source = settings.source
    if source == "picamera":
        return PiCamera(settings)
    if _is_address(source):
        return StreamCamera(settings)
    if source.isdecimal() or (source.startswith("/dev/") and not Path(source).is_file()):
        return UsbCamera(settings)
    return FileCamera(settings)


def _is_address(source: str) -> bool:
    """A mistyped URL must not be taken for a file, whose name the error would quote."""
    return may_hold_secret(source) and not os.path.exists(source)  # noqa: PTH110 (Path raises on long names)


class SensorLease:
    """The camera, microphone and speaker in the hands of a guided enrolment."""

    def __init__(self, sensors: SensorBuffer, speaker: Speaker, source: SensorBuffer | None = None) -> None:
        """`source` is where the sensors report, if that isn't `sensors` itself."""
        self.sensors, self._speaker = sensors, speaker
        self.problems = (source or sensors).problems
        self.expired = False

    def take(self, timeout: float) -> tuple[Frame | None, list[Sound]]:
        """The newest frame, and the sound since the last call without the door's own voice."""
        self._check()
        frame, sounds = self.sensors.take(timeout)
        return frame, [sound for sound in sounds if sound.time >= self._speaker.quiet_since]

    def prompt(self, digits: str) -> None:
        """Ask for digits aloud. Returns when that has been said."""
        self._check()
        self._speaker.say(["say", *digits])
        deadline = time.monotonic() + PROMPT_SECONDS
        while self.sensors.clock() < self._speaker.quiet_since:
            if time.monotonic() > deadline:
                raise DeviceError('the speaker is stuck. Check it, or set speaker.device to "none"')
            time.sleep(0.02)

    def _check(self) -> None:
        if self.expired:
            raise DeviceError("the door has taken its camera and microphone back. Start the enrolment again")


@contextmanager
def open_sensors(
    settings: Settings, camera: str | None = None, microphone: str | None = None
) -> Iterator[SensorLease]:
    """The sensors without a daemon. Touches no pin."""
    devices, sensors = Devices.of(settings, camera, microphone), SensorBuffer()
    with devices.sensing(sensors):
        yield SensorLease(sensors, devices.speaker)
