"""The door at one moment."""

from dataclasses import dataclass

from doorward.door.events import Part
from doorward.media.captured import Frame


@dataclass(frozen=True)
class Latency:
    """The median and 90th percentile of the `count` most recent times, in milliseconds."""

    p50: float
    p90: float
    count: int


@dataclass(frozen=True)
class Status:
    frame: Frame | None
    """The newest; None while the camera is lost."""
    box: tuple[float, float, float, float] | None
    """x, y, width and height of the face being dealt with, in the frame's pixels."""
    level: float
    """The microphone, in dB below full scale: -100 to 0."""
    prompt: str | None
    """The digits that the visitor is to say."""
    message: str | None
    """The last thing the door said, for a few seconds."""
    locked: bool
    door_open: bool | None
    """None without a door contact."""
    observing: bool
    simulated: bool
    """No real pin is driven."""
    enrolling: bool
    health: dict[Part, str | None]
    """Each part of the door, and each side service: None if well, else what is wrong."""
    latency_ms: dict[str, Latency]
    """`frame`, `decision` and `last_digit_to_pin`, once measured."""
    uptime_seconds: float
    keypad: str | None = None
    """Either "connected" or "simulated", or None without a keypad."""
    keypad_hint: str | None = None
    """What to try on a simulated keypad."""
    bell_seconds_ago: float | None = None
    """None unless the bell rang within the last minute."""
