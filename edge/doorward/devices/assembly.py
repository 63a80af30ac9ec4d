"""A door's devices, put together from its settings."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from doorward.devices.address import may_hold_secret
from doorward.devices.bell_button import BellButton
from doorward.devices.camera import UsbCamera
from doorward.devices.feed import SensorFeed
from doorward.devices.microphone import Microphone
from doorward.devices.panel import PanelDevice, SimulatedPanel
from doorward.devices.picamera import PiCamera
from doorward.devices.pins import GpioPins, Pins
from doorward.devices.playback import FileCamera, FileMicrophone, Playback
from doorward.devices.sensor_buffer import Clock, SensorBuffer
from doorward.devices.speaker import Loudspeaker, Speaker
from doorward.devices.usb_keypad import UsbKeypad
from doorward.devices.wiegand import WiegandReader
from doorward.door.phrases import PROMPT_SECONDS
from doorward.errors import DeviceError
from doorward.media.captured import Frame, Sound
from doorward.media.files import SOUND_ENDINGS, VIDEO_ENDINGS
from doorward.settings import CameraSettings, Settings
from doorward.speech.echo import EchoFilter


@dataclass(frozen=True)
class Devices:
    """Nothing is opened until it is run."""

    feeds: Sequence[SensorFeed]
    speaker: Speaker
    pins: Pins
    clock: Clock = time.monotonic
    panel: Sequence[PanelDevice] = ()

    @classmethod
    def of(cls, settings: Settings, camera: str | None = None, microphone: str | None = None) -> "Devices":
        """`camera` and `microphone` override the settings. With a file for either, the pins are simulated."""
        picture = replace(settings.camera, source=camera or settings.camera.source)
        feeds = _feeds(picture, microphone or settings.microphone.source)
        speaker, ears = Speaker(), feeds[-1]
        if settings.speaker.device != "none" and not isinstance(ears, FileMicrophone):
            relist = ears.reopen if isinstance(ears, Microphone) else lambda: None
            speaker = Loudspeaker(settings.speaker.device, settings.speaker.volume, relist)
        live = not any(isinstance(feed, Playback) for feed in feeds)
        pins = GpioPins(settings.lock) if live and settings.lock.pin is not None else Pins()
        return cls(feeds, speaker, pins, panel=list(_panel(settings)) if live else ())

    @property
    def simulated_panel(self) -> SimulatedPanel | None:
        return next((device for device in self.panel if isinstance(device, SimulatedPanel)), None)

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


def _panel(settings: Settings) -> Iterator[PanelDevice]:
    lock = settings.lock
    if lock.wiegand_d0_pin is not None and lock.wiegand_d1_pin is not None:
        yield WiegandReader(lock.wiegand_d0_pin, lock.wiegand_d1_pin)
    if settings.keypad.usb:
        yield UsbKeypad(settings.keypad.usb)
    if lock.bell_pin is not None:
        yield BellButton(lock.bell_pin)


def _feeds(camera: CameraSettings, microphone: str) -> tuple[SensorFeed, ...]:
    """The microphone is the last. Only a door with a stream loads PyAV, which takes 15 MB."""
    if microphone.strip() == camera.source.strip() and _is_address(microphone):
        from doorward.devices.stream_sound import StreamCameraWithSound

        return (StreamCameraWithSound(camera),)
    return _camera(camera), _microphone(microphone)


def _microphone(source: str) -> SensorFeed:
    if _is_address(source):
        from doorward.devices.stream_sound import StreamMicrophone

        return StreamMicrophone(source)
    if Path(source).is_file() or Path(source).suffix.lower() in SOUND_ENDINGS | VIDEO_ENDINGS:
        return FileMicrophone(Path(source))
    return Microphone(source)


def _camera(settings: CameraSettings) -> SensorFeed:
    source = settings.source
    if source == "picamera":
        return PiCamera(settings)
    if _is_address(source):
        from doorward.devices.stream import StreamCamera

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
        self._echo = EchoFilter(None)

    def take(self, timeout: float) -> tuple[Frame | None, list[Sound]]:
        """The newest frame, and the sound since the last call without the door's own voice."""
        self._check()
        frame, sounds = self.sensors.take(timeout)
        heard = (self._echo.feed(sound, self._speaker.quiet_since) for sound in sounds)
        return frame, [sound for sound in heard if sound]

    def prompt(self, digits: str) -> None:
        """Ask for digits aloud. Returns when that has been said."""
        self._check()
        self._speaker.say(["say", *digits])
        self._echo = EchoFilter(self._speaker.spoken)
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
