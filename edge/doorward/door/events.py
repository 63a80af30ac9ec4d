"""What the door reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal[
    "started",
    "stopped",
    "prompt",
    "advice",
    "granted",
    "denied",
    "stranger",
    "unlocked",
    "locked",
    "door_opened",
    "door_closed",
    "forced_open",
    "held_open",
    "fault",
    "recovered",
]


@dataclass(frozen=True)
class Event:
    kind: Kind
    reason: str
    """In plain words."""
    person: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values."""
    time: float = field(default_factory=time.time)
    """Seconds since 1970, for display only."""


Report = Callable[[Event], None]
