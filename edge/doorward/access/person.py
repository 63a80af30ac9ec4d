"""A resident, with the rules that say when they may enter."""

from datetime import UTC, datetime, tzinfo
from typing import Any

import msgspec

# The times that every zone can show.
EARLIEST = datetime(1, 1, 4, tzinfo=UTC).timestamp()
LATEST = datetime(9999, 12, 28, tzinfo=UTC).timestamp()


class Rules(msgspec.Struct, frozen=True):
    """When a resident may enter: their weekly hours, and the Unix time at which their access ends."""

    schedule: str | None = None
    expires: float | None = None


class Person(msgspec.Struct, frozen=True):
    """Times are Unix seconds. `prompts` counts failed replies, and `recent_prompts` all recent prompts.

    `damaged` says that their template for the active bundle can't be read. It is found anew at each look-up.
    """

    id: int
    name: str
    enrolled: float
    consent: str = ""
    suspended: bool = False
    schedule: str | None = None
    expires: float | None = None
    prompts: int = 0
    faces: int = 0
    voices: int = 0
    damaged: bool = False
    recent_prompts: int = 0

    @property
    def rules(self) -> Rules:
        return Rules(self.schedule, self.expires)

    def as_dict(self, zone: tzinfo | None = None) -> dict[str, Any]:
        expires = None if self.expires is None else iso(self.expires, zone)
        return msgspec.structs.asdict(self) | {"enrolled": iso(self.enrolled, zone), "expires": expires}


def showable(seconds: float) -> float:
    return min(max(seconds, EARLIEST), LATEST)


def iso(seconds: float, zone: tzinfo | None = None) -> str:
    return datetime.fromtimestamp(showable(seconds), zone).astimezone(zone).isoformat(timespec="seconds")
