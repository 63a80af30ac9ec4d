"""Opening PortAudio streams by device name."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from doorward.devices.address import may_hold_secret
from doorward.errors import DeviceError

Direction = Literal["input", "output"]
_one_at_a_time = threading.Lock()  # PortAudio's opening and closing are not thread-safe


@contextmanager
def _hushed() -> Iterator[None]:
    """ALSA and JACK print dozens of lines, from C, about devices that aren't there."""
    with _one_at_a_time, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        saved = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def _find(audio: Any, name: str, direction: Direction) -> dict[str, Any]:
    devices = [audio.get_device_info_by_index(index) for index in range(audio.get_device_count())]
    devices = [device for device in devices if device[f"max{direction.title()}Channels"]]
    if name == "default" and devices:
        return getattr(audio, f"get_default_{direction}_device_info")()
    matches = [device for device in devices if name.casefold() in device["name"].casefold()]
    if not matches:
        kind = "microphone" if direction == "input" else "speaker"
        found = ", ".join(repr(device["name"]) for device in devices) or "none"
        wanted = "can be a URL" if may_hold_secret(name) else f"is called {name!r}"
        raise DeviceError(f"no {kind} {wanted}. Found: {found}")
    return min(matches, key=lambda device: len(device["name"]))


@contextmanager
def stream(name: str, direction: Direction, **options: Any) -> Iterator[tuple[Any, int, int]]:
    """A 16-bit stream at the device's own rate, with that rate and its number of channels.

    PortAudio lists the devices only when no other stream is open, so that is when it sees a replugged one.
    """
    try:
        import pyaudio
    except ImportError as error:
        raise DeviceError(
            "PyAudio is missing. Install portaudio19-dev and doorward's `audio` extra, or python3-pyaudio"
        ) from error

    with _hushed():
        audio = pyaudio.PyAudio()
    try:
        with _hushed():
            device = _find(audio, name, direction)
            rate, channels = (
                int(device["defaultSampleRate"]),
                min(2, device[f"max{direction.title()}Channels"]),
            )
            options |= {direction: True, f"{direction}_device_index": device["index"]}
            opened = audio.open(rate, channels, pyaudio.paInt16, frames_per_buffer=rate // 50, **options)
        yield opened, rate, channels
    finally:
        with _hushed():
            audio.terminate()
