"""What the door reports."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, Self, get_args

import msgspec

from doorward.door.sighting import Sighting
from doorward.identity.reasons import Reason
from doorward.speech.advice import SpeechAdvice
from doorward.vision.advice import Advice, NotLive


class EventKind(StrEnum):
    STARTED = auto()
    STOPPED = auto()
    PROMPT = auto()
    ADVICE = auto()
    GRANTED = auto()
    DENIED = auto()
    STRANGER = auto()
    UNJUDGED = auto()
    """Someone stood at the door, and no face was found that was good enough to judge."""
    BELL = auto()
    UNLOCKED = auto()
    LOCKED = auto()
    DOOR_OPENED = auto()
    DOOR_CLOSED = auto()
    FORCED_OPEN = auto()
    HELD_OPEN = auto()
    FAULT = auto()
    RECOVERED = auto()


class Part(StrEnum):
    """A part of the door, or a side service, that can have a fault."""

    CAMERA = auto()
    MICROPHONE = auto()
    SPEAKER = auto()
    LOCK = auto()
    KEYPAD = auto()
    USB_KEYPAD = "USB keypad"
    BELL = auto()
    STORE = auto()
    SETTINGS = auto()
    RESIDENTS = auto()
    RECOGNITION = auto()
    CONSOLE = auto()
    CONTROL_SOCKET = "control socket"
    MQTT = "MQTT"
    REMOTE_UNLOCK = "remote unlock"
    SMART_LOCK = "smart lock"
    MODELS = auto()
    BACKUP = auto()
    SNAPSHOTS = auto()


class Details(msgspec.Struct, frozen=True, omit_defaults=True):
    """The figures and facts of an event. A field that has its default value is not shown."""

    def plain(self) -> dict[str, Any]:
        """The fields as JSON values, as the log stores them."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields

    @classmethod
    def of(cls, plain: dict[str, Any]) -> Self:
        """The inverse of `plain`."""
        fields = msgspec.structs.fields(cls)
        return cls(
            **{each.name: _typed(plain[each.name], each.type) for each in fields if each.name in plain}
        )


def _typed(value: object, kind: Any) -> Any:
    """msgspec takes no union of two enums, so a union's members are tried in turn."""
    *others, last = get_args(kind) or (kind,)
    for member in others:
        with suppress(msgspec.ValidationError):
            return msgspec.convert(value, member)
    return msgspec.convert(value, last)


class StartDetails(Details, frozen=True):
    residents: int
    simulated: bool
    observing: bool


class PromptDetails(Details, frozen=True):
    digits: str


class FaultDetails(Details, frozen=True):
    part: Part


class UnlockDetails(Details, frozen=True):
    """What released the lock, and who gave the order. A refused order has no `cause`."""

    cause: str | None = None
    by: str | None = None


class DecisionDetails(Details, frozen=True):
    """Scores are natural log-likelihood ratios. What was not measured, or is not a number, is None."""

    face_score: float | None = None
    face_threshold: float | None = None
    voice_score: float | None = None
    voice_threshold: float | None = None
    fused_score: float | None = None
    fused_threshold: float | None = None
    digits: bool | None = None
    live: bool | None = None
    texture: float | None = None
    motion: float | None = None
    sync: float | None = None
    speech_seconds: float | None = None
    liveness: str | None = None
    """`not_live` in words."""
    observed: bool | None = None
    """For a grant: whether the door was only observing, and so stayed locked."""
    wait_seconds: int | None = None
    method: str | None = None
    """Either "pin", "card" or "code", if one was used."""
    guest: str | None = None
    """Whom a one-time code was issued for."""
    why: Reason | None = None
    advice: Advice | SpeechAdvice | None = None
    not_live: NotLive | None = None


@dataclass(frozen=True)
class Event:
    kind: EventKind
    reason: str
    """In plain words."""
    person: str | None = None
    details: Details = field(default_factory=Details)
    time: float = field(default_factory=time.time)
    """Seconds since 1970, for display only."""
    sighting: Sighting | None = field(default=None, repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints. The sighting is never part of it."""
        return {
            "kind": self.kind.value,
            "reason": self.reason,
            "person": self.person,
            "details": self.details.plain(),
            "time": self.time,
        }


Report = Callable[[Event], None]
